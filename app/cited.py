"""A timeline that knows its articles, and so can cite them."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from ..data_modules.candidates import BODY_CHARS
from ..data_modules.schema import Article, Node, Timeline, Topic
from ..data_modules.text import bigrams, one_line, sentences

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
        return [Citation(article := self._articles[id], _passage(article, node.summary)) for id in node.sources]

    def without_articles(self) -> Timeline:
        return Timeline(**{part.name: getattr(self, part.name) for part in fields(Timeline)})

    @cached_property
    def _articles(self) -> dict[str, Article]:
        return {article.id: article for article in self.topic.articles}

    def __str__(self) -> str:
        from .formats import as_text

        return as_text([self])

    def _repr_html_(self) -> str:
        from .page import as_fragment

        return as_fragment(self)


def _passage(article: Article, line: str) -> str:
    """A sentence of the body if one holds half of the line, since the headline is shown anyway."""
    wanted = bigrams(line)
    best = max(sentences(article.text[:BODY_CHARS]), key=lambda text: len(wanted & bigrams(text)), default="")
    held, by_title = len(wanted & bigrams(best)), len(wanted & bigrams(article.title))
    passage = best if 2 * held >= len(wanted) or held > by_title else article.title
    return passage if len(passage) <= PASSAGE_CHARS else passage[:PASSAGE_CHARS] + "…"
