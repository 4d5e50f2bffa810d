"""A timeline that knows its articles, and so can cite them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from dtels.app.output.templates import render
from dtels.data_modules.schema import BODY_CHARS, Article, Node, Timeline, Topic
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import bigrams, one_line, sentences

PASSAGE_CHARS = 300


class Citation(NamedTuple):
    article: Article
    passage: str
    """The sentence of the article that holds most of the node's line."""

    @property
    def link(self) -> str:
        """The article's address, if it is one on the web. Anything else could run as code when it is clicked."""
        url = self.article.url
        return (
            quote(url, safe=":/?#@!$&*+,;=%~", errors="ignore")
            if url.lower().startswith(("http://", "https://"))
            else ""
        )

    @property
    def label(self) -> str:
        return self.article.title or one_line(self.article.text[:40])


@dataclass(frozen=True)
class CitedTimeline(Timeline):
    topic: Topic = field(kw_only=True, repr=False)

    def citations(self, node: Node) -> list[Citation]:
        return [Citation(article := self.article(id), _passage(article, node.summary)) for id in node.sources]

    def article(self, id: str) -> Article:
        return self._articles[id]

    def without_articles(self) -> Timeline:
        return Timeline(**{part.name: getattr(self, part.name) for part in fields(Timeline)})

    @cached_property
    def _articles(self) -> dict[str, Article]:
        return {article.id: article for article in self.topic.articles}

    def __str__(self) -> str:
        return as_text([self])

    def _repr_html_(self) -> str:
        return render("fragment.html", [self], timeline=self)


def _passage(article: Article, line: str) -> str:
    """A sentence of the body if one holds half of the line, since the headline is shown anyway."""
    wanted = bigrams(line)
    best = max(sentences(article.text[:BODY_CHARS]), key=lambda text: len(wanted & bigrams(text)), default="")
    held, by_title = len(wanted & bigrams(best)), len(wanted & bigrams(article.title))
    passage = best if 2 * held >= len(wanted) or held > by_title else article.title
    return passage if len(passage) <= PASSAGE_CHARS else passage[:PASSAGE_CHARS] + "…"


def as_text(timelines: Sequence[CitedTimeline]) -> str:
    blocks = []
    for timeline in timelines:
        lines = [one_line(plain(f"{timeline.title} ({timeline.granularity})"))]
        for node in timeline.nodes:
            cited = [citation.link or _shortened(citation.label) for citation in timeline.citations(node)]
            more = f" +{len(cited) - 1}" if len(cited) > 1 else ""
            lines.append(f"{node.date}  {one_line(plain(node.summary))}" + (f"  [{cited[0]}{more}]" if cited else ""))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _shortened(label: str, most: int = 24) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"
