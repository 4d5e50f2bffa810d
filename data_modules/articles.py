"""Reading one topic's articles."""

import hashlib
from pathlib import Path
from typing import Any

from .dates import parse_date
from .errors import InputError
from .files import expect, read_jsonl
from .schema import Article
from .text import one_line, plain

MAX_ARTICLES = 100_000


def make_article(date: Any, title: str, text: str, id: str = "", url: str = "") -> Article:
    """A clean article. One without an id is named by its content, so that its name does not depend on its row."""
    day, title, text = parse_date(date), one_line(plain(title)), plain(text)
    return Article(day, title, text, id or hashlib.sha256(f"{day}{title}{text}".encode()).hexdigest()[:10], url)


def parse_article(row: Any) -> Article:
    expect(row, dict, "an article")
    if "title" not in row and "content" not in row:
        raise ValueError("an article needs a 'title' or a 'content'")
    title, text, url = (expect(row.get(name) or "", str, name) for name in ("title", "content", "url"))
    return make_article(row["time"], title, text, "" if row.get("doc_id") is None else str(row["doc_id"]), url)


def read_articles(path: Path) -> tuple[Article, ...]:
    """Read a `.jsonl` in the benchmark's form."""
    articles = read_jsonl(path, parse_article)
    if len(articles) > MAX_ARTICLES:
        raise InputError(f"{path}: {len(articles):,} articles; the limit for a topic is {MAX_ARTICLES:,}")
    return tuple(articles)
