"""Entity timelines (Holt, Radford and Hachey, 2016): links that a crowd judged, and ranked search results."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dtels.data_modules.corpora.own_corpus import table_in
from dtels.data_modules.schema import FINE, Article, Node, Topic
from dtels.data_modules.storage.files import located, read_text
from dtels.data_modules.tables.article_table import Corpus
from dtels.data_modules.tables.articles import make_article
from dtels.data_modules.tables.columns import TableOptions, read_table
from dtels.data_modules.text.dates import parse_date
from dtels.data_modules.text.words import sentences

LAYOUT, CROWD, SEARCH, TEXTS = "entity timelines", "crowd.csv", "google.csv", "texts"


@dataclass(frozen=True)
class Judgement:
    entity: str
    url: str
    is_valid: bool
    importance: str
    confidence: float
    """The lower of the confidences in its two labels. The files leave it blank where the crowd was of one mind."""


@dataclass
class Entities:
    judgements: list[Judgement]
    results: dict[str, list[str]]
    """Each entity's links, the best ranked first."""
    result_rows: int
    texts: dict[str, str]
    """The title and text of each link, as far as the user has supplied them."""
    articles: dict[str, Article]
    """Those of them that have a date too."""
    problems: list[str]

    def gold(self, confidence: float = 0) -> dict[str, list[str]]:
        """For each judged entity, its links that are valid and very important."""
        gold: dict[str, list[str]] = {judgement.entity: [] for judgement in self.judgements}
        for judgement in self.judgements:
            if judgement.is_valid and judgement.importance == "very" and judgement.confidence >= confidence:
                gold[judgement.entity].append(judgement.url)
        return gold

    def statistics(self, confidence: float = 0) -> dict[str, int]:
        gold = self.gold(confidence)
        return {
            "entities": len(gold),
            "judged links": len(self.judgements),
            "valid links": sum(judgement.is_valid for judgement in self.judgements),
            "gold articles": sum(map(len, gold.values())),
            "entities with gold articles": sum(map(bool, gold.values())),
            "search results": self.result_rows,
            "entities with search results": len(self.results),
            "links with a text": len(self.texts),
        }

    def topic(self, entity: str, gold: list[str]) -> Topic:
        """The entity's search results. Its reference is the headlines of the gold articles."""
        found, wanted = (
            [self.articles[url] for url in urls if url in self.articles]
            for urls in (self.results.get(entity, []), gold)
        )
        nodes = tuple(Node(a.date, a.title or "".join(sentences(a.text)[:1]), (a.id,)) for a in sorted(wanted))
        return Topic(entity, entity, tuple(found), {FINE: nodes} if nodes else {})

    def corpus(self) -> Corpus:
        return Corpus(LAYOUT, [self.topic(entity, gold) for entity, gold in sorted(self.gold().items())], self.problems)


def read_entities(folder: Path, texts: Path | None = None) -> Entities:
    """`texts` is a table keyed by URL. By default it is the folder's `texts.*`."""
    hits = _read_csv(
        folder / SEARCH, lambda row: (int(row["index"]), row["entity"], row["URL"], parse_date(row["published"]))
    )
    ranked: dict[str, dict[str, None]] = defaultdict(dict)
    for _, entity, url, _ in sorted(hits):
        ranked[entity][url] = None
    found = Entities(
        _read_csv(folder / CROWD, _judgement), {e: list(urls) for e, urls in ranked.items()}, len(hits), {}, {}, []
    )
    if not (texts := texts or table_in(folder, TEXTS)):
        found.problems.append(
            f"{folder}: the data has links only; put their texts in {TEXTS}.csv, with the columns url, title, text"
        )
        return found
    published = {url: date for *_, url, date in hits}
    table = read_table(texts, ("url", "title", "text", "date"), [["url"], ["title", "text"]], TableOptions())
    for place, row in table.rows:
        if not row["url"] or not row["title"] + row["text"]:
            table.skip(place, "no URL, or no text")
            continue
        found.texts[row["url"]] = f"{row['title']}\n{row['text']}"
        if date := published.get(row["url"], row["date"]):
            found.articles[row["url"]] = make_article(date, row["title"], row["text"], url=row["url"])
    found.problems += table.problems
    return found


def _judgement(row: dict[str, str]) -> Judgement:
    confidence = min(float(row[name] or 1) for name in ("valid_conf", "importance_conf"))
    return Judgement(row["entity"], row["URL"], row["valid"].lower() == "true", row["importance"], confidence)


def _read_csv[T](path: Path, parse: Callable[[dict[str, str]], T]) -> list[T]:
    reader, parsed = csv.DictReader(io.StringIO(read_text(path), newline="")), []
    for row in reader:
        with located(f"{path}, line {reader.line_num}"):
            parsed.append(parse(row))
    return parsed
