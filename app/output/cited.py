"""A timeline that knows its articles, and so can cite them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from dtels.app.output.passages import passage
from dtels.app.output.templates import render
from dtels.app.output.wording import heading, words_for
from dtels.data_modules.schema import Article, Node, Timeline, Topic
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line
from dtels.model.method import SET_ASIDE

LISTED_SOURCES = 3
"""In Markdown and in Word. The others are counted."""


class Citation(NamedTuple):
    article: Article
    line: str

    @property
    def passage(self) -> str:
        """The article's words that support the node's line."""
        return passage(self.article, self.line)

    @property
    def credit(self) -> str:
        """Its day, and its outlet if that is known."""
        return f"{self.article.date} {self.article.outlet}".strip()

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
        """A kept row may name articles that are no longer in the input. Those are left out."""
        return [Citation(self._articles[id], node.summary) for id in node.sources if id in self._articles]

    @property
    def published_notes(self) -> list[str]:
        """Which articles were set aside is the editor's concern, and not the reader's."""
        return [note for note in self.notes if not note.startswith(SET_ASIDE)]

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


def as_text(timelines: Sequence[CitedTimeline]) -> str:
    blocks = []
    for timeline in timelines:
        lines, new = [one_line(plain(heading(timeline)))], f"[{words_for([timeline])['new']}] "
        for node in timeline.nodes:
            cited = [citation.link or _shortened(citation.label) for citation in timeline.citations(node)]
            more = f" +{len(cited) - 1}" if len(cited) > 1 else ""
            line = f"{node.date}  {new * node.new}{one_line(plain(node.summary))}"
            lines.append(line + (f"  [{cited[0]}{more}]" if cited else ""))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _shortened(label: str, most: int = 24) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"
