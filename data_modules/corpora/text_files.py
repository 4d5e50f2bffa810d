"""A folder with a text file for each article, as crawlers save them, or a folder of such folders."""

import re
from dataclasses import replace
from pathlib import Path

from dtels.data_modules.storage.files import read_text
from dtels.data_modules.tables.article_table import FIELDS, Corpus, read_article_table, topics_of
from dtels.data_modules.tables.columns import TableOptions, is_field_name
from dtels.data_modules.tables.sheets import Sheet
from dtels.data_modules.text.dates import YEAR_FIRST

LAYOUT = "text files"
HEADER_LINES = 10

_DATED_NAME = re.compile(rf"{YEAR_FIRST.pattern}|(?<!\d)(?:19|20)\d{{6}}(?!\d)")
_FIELD = re.compile(r"\s*([^\s:：]{1,20})\s*[:：](.*)")


def story_folders(folder: Path) -> list[Path]:
    """The folder itself if it holds articles, and otherwise its subfolders that do."""
    inner = (path for path in sorted(folder.iterdir()) if path.is_dir() and not path.name.startswith("."))
    return [folder] if _holds_articles(folder) else list(filter(_holds_articles, inner))


def read_text_files(folders: list[Path], options: TableOptions) -> Corpus:
    corpus = Corpus(LAYOUT, [])
    for folder in folders:
        sheet = Sheet(str(folder), [(path.name, _fields(path)) for path in _files(folder)])
        table, name = read_article_table(sheet, options), folder.resolve().name
        corpus.topics += [replace(t, id=name, title=name) if t.title_from == "file" else t for t in topics_of(table)]
        corpus.problems += table.problems
    return corpus


def _files(folder: Path) -> list[Path]:
    """Crawlers name a file after its headline, dots and all, so only a short Latin ending counts as an extension."""
    files = (path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith("."))
    return [p for p in files if YEAR_FIRST.match(p.name) or not re.fullmatch(r"(?i)\.(?!txt)[a-z0-9]{2,7}", p.suffix)]


def _holds_articles(folder: Path) -> bool:
    return any(len(_fields(path)) > 1 for path in _files(folder)[:5])


def _fields(path: Path) -> dict[str, str]:
    """Lines such as `标题:…`, then the text. Without them, the name gives the date and the first line the title."""
    lines, fields, start = read_text(path).strip().splitlines(), {}, 0
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        if (match := _FIELD.fullmatch(line)) and is_field_name(match[1], *FIELDS) and match[1] not in fields:
            if is_field_name(match[1], "outlet") and any(lines[start : number - 1]):
                continue  # It is a credit under the text.
            fields[match[1]], start = match[2].strip(), number
    if all(is_field_name(name, "outlet") for name in fields) and (dated := _DATED_NAME.search(path.name)):
        return {"date": dated[0], "title": "".join(lines[:1]), "text": "\n".join(lines[1:])}
    body = next((name for name in fields if is_field_name(name, "text")), "text")
    return fields | {body: "\n".join([fields.get(body, ""), *lines[start:]]).strip()}
