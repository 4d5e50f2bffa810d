"""Articles in the benchmark's own form."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtels.data_modules.errors import InputError
from dtels.data_modules.schema import Article
from dtels.data_modules.storage.files import expect, read_jsonl
from dtels.data_modules.text.dates import parse_date
from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line

MAX_ARTICLES = 50_000
OUTLET_CHARS = 40


def make_article(date: Any, title: str, text: str, id: str = "", url: str = "", outlet: str = "") -> Article:
    """A clean article. One without an id is named by its content, so that its name does not depend on its row."""
    outlet = "" if "://" in outlet or outlet.startswith("{") else one_line(plain(outlet))[:OUTLET_CHARS]
    article = Article(parse_date(date), one_line(plain(title)), plain(text), one_line(plain(id)), url.strip(), outlet)
    return article if article.id else replace(article, id=_digest(article))


def parse_article(row: Any) -> Article:
    expect(row, dict, "an article")
    if "title" not in row and "content" not in row:
        raise ValueError("an article needs a 'title' or a 'content'")
    title, text, url = (expect(row.get(name) or "", str, name) for name in ("title", "content", "url"))
    id = "" if row.get("doc_id") is None else str(row["doc_id"])
    return make_article(row["time"], title, text, id, url, str(row.get("source") or ""))


def read_articles(path: Path) -> tuple[Article, ...]:
    """Read a `.jsonl` in the benchmark's form."""
    return as_topic_articles(read_jsonl(path, parse_article), str(path))


def as_topic_articles(articles: Sequence[Article], name: str) -> tuple[Article, ...]:
    """Within the limit, and with ids that tell different articles apart."""
    if len(articles) > MAX_ARTICLES:
        raise InputError(f"{name}: {len(articles):,} articles; the limit for a topic is {MAX_ARTICLES:,}")
    owners = Counter(article.id for article in set(articles))
    return tuple(replace(a, id=f"{a.id}~{_digest(a)}") if owners[a.id] > 1 else a for a in articles)


def _digest(article: Article) -> str:
    return hashlib.sha256(repr((article.date, article.title, article.text, article.url)).encode()).hexdigest()[:10]
