"""The paper's prompted methods: LP, HM and topic-only. None of them is fine-tuned."""

import datetime as dt
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import batched, groupby

from dtels.data_modules.schema import Article, Node, Topic
from dtels.data_modules.text.granularity import Granularity
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import clauses, one_line, sentences, share_held
from dtels.model.baselines.extractive import node_count
from dtels.model.baselines.replies import parse_timeline
from dtels.model.chat.chat import Chat
from dtels.model.chat.replies import Reply
from dtels.model.method import Draft
from dtels.model.prompts.format import Instruction
from dtels.model.prompts.texts import state

TIMELINE = """{material}

{task}
主题：{title}
粒度：{granularity}
{dates}按时间先后排列，每行一个事件，每个事件一句话，不超过30字，不要重复。只输出时间线，格式为：
1. yyyy-mm-dd: 事件"""
DAY = "{material}\n\n以上是{date}关于“{title}”的报道。用一句话概括当天最重要的事件，不超过30字。只输出这句话。"
TYPICAL_LINE = "10. 2023-12-28: 青屿跨海大桥建成通车，过海时间从一小时缩短到十分钟\n"
MERGE_LINES = 30
"""HM merges partial timelines of this many lines together, or of twice the node count if that is more."""


@dataclass
class _Request:
    """One timeline that is being asked for."""

    chat: Chat
    topic: Topic
    granularity: Granularity
    instruction: Instruction

    def __post_init__(self) -> None:
        self.tally: Counter[str] = Counter()
        self.count = node_count(self.granularity, self.topic)
        line = self.chat.backend.count_tokens(TYPICAL_LINE) - self.chat.backend.count_tokens("")
        self.max_tokens = min(line * (self.count + 2), self.chat.backend.context // 2)

    def prompt(self, task: str, material: str) -> str:
        dates = "、".join(map(str, sorted(self.topic.gold_dates)))
        granularity = state(self.granularity, self.instruction, self.topic.title)
        fields = {"granularity": granularity, "dates": dates and f"只用这些日期：{dates}\n"}
        return TIMELINE.format(material=material, task=task, title=self.topic.title, **fields).strip()

    def fits(self, prompt: str) -> bool:
        return self.chat.fits(prompt, self.max_tokens)

    def read(self, reply: Reply) -> list[Node]:
        nodes = (node for node in parse_timeline(reply, self.tally) if self.topic.covers(node.date))
        return sorted(nodes, key=lambda node: node.date)

    def draft(self, nodes: list[Node]) -> Draft:
        """A stated count is kept to. Words and examples leave the length to the model."""
        is_stated = self.instruction == "node" and self.granularity.count
        cited = (
            replace(node, sources=self._sources(node)) for node in (_thinned(nodes, self.count) if is_stated else nodes)
        )
        return Draft(tuple(cited), dict(self.tally))

    def _sources(self, node: Node) -> tuple[str, ...]:
        that_day = (article for article in self.topic.articles if article.date == node.date)
        return tuple(a.id for a in that_day if share_held(f"{a.title} {a.text}", clauses(node.summary)))


@dataclass
class _Prompted:
    chat: Chat
    instruction: Instruction = "node"

    def _requests(self, topic: Topic, granularities: Sequence[Granularity]) -> list[_Request]:
        """They are asked in one batch, so all get the room of the longest."""
        requests = [_Request(self.chat, topic, granularity, self.instruction) for granularity in granularities]
        for request in requests:
            request.max_tokens = max(other.max_tokens for other in requests)
        return requests


class _OnePrompt(_Prompted):
    """One prompt for each granularity, all of them in one batch."""

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        requests = self._requests(topic, granularities)
        replies = self.chat.ask([self._prompt(request) for request in requests], requests[0].max_tokens)
        return [request.draft(request.read(reply)) for request, reply in zip(requests, replies, strict=True)]

    def _prompt(self, request: _Request) -> str:
        raise NotImplementedError


class TopicOnly(_OnePrompt):
    """No articles: what the model knows already, as a check for contamination."""

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        return super().__call__(replace(topic, articles=()), granularities)

    def _prompt(self, request: _Request) -> str:
        return request.prompt("根据你所知道的，写出这个主题的时间线。", "")


class LongPrompt(_OnePrompt):
    """LP: every article with its date, in one prompt."""

    def _prompt(self, request: _Request) -> str:
        def prompt(material: str) -> str:
            return request.prompt("根据以上报道，写出这个主题的时间线。", material)

        articles = [article for article in request.topic.articles if request.topic.covers(article.date)]
        return prompt(fitted(articles, lambda text: request.fits(prompt(text))))


class HierarchicalMerging(_Prompted):
    """HM: one summary for each date, then partial timelines merged by prompt, level by level."""

    def __call__(self, topic: Topic, granularities: Sequence[Granularity]) -> list[Draft]:
        tally: Counter[str] = Counter()
        days = self._day_summaries(topic, tally)
        requests = self._requests(topic, granularities)
        for request in requests:
            request.tally.update(tally)
        return [request.draft(nodes) for request, nodes in zip(requests, self._merge(requests, days), strict=True)]

    def _day_summaries(self, topic: Topic, tally: Counter[str]) -> list[Node]:
        max_tokens = 2 * (self.chat.backend.count_tokens(TYPICAL_LINE) - self.chat.backend.count_tokens(""))

        def prompt(date: dt.date, articles: list[Article]) -> str:
            def around(material: str) -> str:
                return DAY.format(material=material, date=date, title=topic.title)

            return around(fitted(articles, lambda text: self.chat.fits(around(text), max_tokens)))

        days = {date: list(group) for date, group in groupby(topic.articles, lambda a: a.date) if topic.covers(date)}
        nodes = []
        for date, reply in zip(days, self.chat.ask([prompt(*day) for day in days.items()], max_tokens), strict=True):
            found = sentences(plain(reply.text))
            nodes += [Node(date, line) for line in found[:1]]
            tally.update(replies=1, unusable_replies=not found, cut_off_replies=not reply.is_whole)
            if reply.refusal:
                tally["refused_replies"] += 1
        return nodes

    def _merge(self, requests: list[_Request], days: list[Node]) -> list[list[Node]]:
        """Each level is one batch for all granularities. An unusable merge passes on an even sample of its lines."""
        timelines, unfinished = [days] * len(requests), list(range(len(requests))) if days else []
        while unfinished:
            parts = {index: _parts(timelines[index], requests[index].count) for index in unfinished}
            prompts = [_merge_prompt(requests[index], part) for index in unfinished for part in parts[index]]
            replies = iter(self.chat.ask(prompts, requests[0].max_tokens))
            for index in unfinished:
                request, timelines[index] = requests[index], []
                for part in parts[index]:
                    kept = request.read(next(replies))
                    is_final = kept and len(parts[index]) == 1
                    timelines[index] += kept if is_final else _thinned(kept or part, min(request.count, len(part)))
            unfinished = [index for index in unfinished if len(parts[index]) > 1]
        return timelines


def _parts(nodes: list[Node], count: int) -> list[list[Node]]:
    return list(map(list, batched(nodes, max(MERGE_LINES, 2 * count))))


def _merge_prompt(request: _Request, part: list[Node]) -> str:
    """As many of the lines as fit, evenly spread."""

    def prompt(dropped: int) -> str:
        shown = _thinned(part, len(part) - dropped)
        lines = "\n".join(f"{number}. {node.date}: {node.summary}" for number, node in enumerate(shown, 1))
        return request.prompt("把以上各段时间线合并为一条，留下最重要的事件。", lines)

    return prompt(bisect_left(range(len(part)), True, key=lambda dropped: request.fits(prompt(dropped))))


def fitted(articles: Sequence[Article], fits: Callable[[str], bool]) -> str:
    """Articles with their dates. While they do not fit they lose their last paragraph in turn, and at last drop out."""
    paragraphs = [[one_line(part) for part in article.text.split("\n") if part.strip()] for article in articles]
    turns = sorted((turn, index) for index, parts in enumerate(paragraphs) for turn in range(len(parts)))

    def text(cuts: int) -> str:
        lost = Counter(index for _, index in turns[:cuts])
        shown = _thinned(range(len(articles)), len(articles) - max(0, cuts - len(turns)))
        return "\n".join(
            "\n".join([f"[{articles[i].date}] {articles[i].title}", *paragraphs[i][: len(paragraphs[i]) - lost[i]]])
            for i in shown
        )

    return text(bisect_left(range(len(turns) + len(articles)), True, key=lambda cuts: fits(text(cuts))))


def _thinned[T](items: Sequence[T], count: int) -> list[T]:
    """At most `count` of the items, evenly spread."""
    return list(items) if len(items) <= count else [items[step * len(items) // count] for step in range(count)]
