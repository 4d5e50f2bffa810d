"""Coarse references from a fine one, as in the DTELS paper: three LLM roles vote on its days."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import FINE, Node, Topic
from dtels.data_modules.text.words import bigrams
from dtels.model.chat.chat import Chat
from dtels.model.chat.replies import Reply

ROLES = (
    "你是新闻编辑，看重对公众影响最大的进展。",
    "你是一线记者，看重推动事态变化的转折。",
    "你是自然语言处理研究者，看重能覆盖整个故事、彼此不重复的事件。",
)
REVIEWER = "你是主编。同事们对以下几组意见不一，请你定夺。"
PROMPT = """{role}
以下是“{title}”的事件，按日期分组：
{groups}

选出最重要的{count}组。只输出它们的编号，用逗号分隔，重要的在前。"""
TOKENS_PER_VOTE = 6

type Group = list[Node]
"""The events of one day."""


@dataclass(frozen=True)
class Annotation:
    nodes: list[tuple[Node, int]]
    """In date order, each with its votes. Fewer than were asked for if the votes reach no further."""
    agreement: Counter[str]
    """The groups that got `full`, `partial` or `none`: three votes, two or one. And `unusable` answers."""


def annotate(chat: Chat, topic: Topic, size: int) -> Annotation:
    """Groups with three votes are in. The rest of the places go to those with two, then one, as a review ranks them."""
    groups = groups_of(topic)
    ballots = _ask(chat, topic, ROLES, groups, size)
    votes = Counter(index for ballot in ballots for index in ballot)
    agreement = Counter({3: "full", 2: "partial", 1: "none"}[count] for count in votes.values())
    agreement["unusable"] = ballots.count([])
    chosen: list[int] = []
    for count in (3, 2, 1):
        tier, places = [index for index in votes if votes[index] == count], size - len(chosen)
        if len(tier) > places > 0:
            by_date = sorted(tier)
            [ballot] = _ask(chat, topic, [REVIEWER], [groups[index] for index in by_date], places)
            agreement["unusable"] += not ballot
            tier = list(dict.fromkeys([*(by_date[place] for place in ballot), *tier]))
        chosen += tier[:places]
    return Annotation([(_central(groups[index]), votes[index]) for index in sorted(chosen)], agreement)


def groups_of(topic: Topic) -> list[Group]:
    return [list(day) for _, day in groupby(topic.references.get(FINE, ()), lambda node: node.date)]


def _ask(chat: Chat, topic: Topic, roles: Sequence[str], groups: Sequence[Group], count: int) -> list[list[int]]:
    listed = "\n".join(
        f"{number}. {group[0].date} {'；'.join(atom for node in group for atom in node.atoms or [node.summary])}"
        for number, group in enumerate(groups, 1)
    )
    prompts = [PROMPT.format(role=role, title=topic.title, groups=listed, count=count) for role in roles]
    max_tokens = TOKENS_PER_VOTE * count + 32
    if not all(chat.fits(prompt, max_tokens) for prompt in prompts):
        raise InputError(
            f"the fine timeline of {topic.title} does not fit in {chat.backend.context} tokens; raise --context"
        )
    return [parse_ballot(reply, len(groups))[:count] for reply in chat.ask(prompts, max_tokens)]


def parse_ballot(reply: Reply, groups: int) -> list[int]:
    """Indices of the groups that a reply names. Where it repeats whole lines, only the numbers that open them count."""
    repeated = re.findall(r"^\W*(\d{1,4})[.、)]\s*\d{4}-", reply.text, re.MULTILINE)
    text = re.sub(
        r"\d{4}-\d\d?-\d\d?|的\s*\d+\s*组", "", reply.text if reply.is_whole else reply.text.rstrip("0123456789")
    )
    numbers = map(int, repeated or re.findall(r"(?<!\d)\d{1,4}(?!\d)", text))
    return list(dict.fromkeys(number - 1 for number in numbers if 1 <= number <= groups))


def _central(group: Group) -> Node:
    """The line that shares most with the day's others."""
    return max(
        group, key=lambda node: sum(len(bigrams(node.summary) & bigrams(o.summary)) for o in group if o is not node)
    )
