"""Rows of a table, from any of the files and objects that people have. A file's kind is told by its content."""

__lazy_modules__ = ["pyarrow.parquet", "dtels.data_modules.tables.workbooks"]

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow.parquet

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import (
    MAX_FILE_BYTES,
    check_size,
    decode,
    expect,
    located,
    parse_jsonl,
    read_bytes,
    read_stream,
)
from dtels.data_modules.tables.workbooks import read_grids

type Source = str | PathLike[str] | Iterable[Mapping[str, Any]] | Any
"""A path, `-` for standard input, dicts, a DataFrame or a Dataset."""
type Row = tuple[str, Mapping[str, Any]]
"""A row's place, such as `line 7`, and its cells by column name."""
type IsHeader = Callable[[Sequence[str]], bool]

MAX_ROWS = 500_000
HEADER_WITHIN = 30
"""Titles and notes may fill this many rows above the header."""
OVERFLOW = "\0overflow"
"""The key under which a row has cells beyond its header's."""


@dataclass
class Sheet:
    name: str
    rows: list[Row]
    about: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of a JSON object that wraps the rows."""
    problems: list[str] = field(default_factory=list)


def read_sheet(source: Source, is_header: IsHeader) -> Sheet:
    if isinstance(source, Sheet):
        return source
    if not isinstance(source, str | PathLike):
        records = source.reset_index().to_dict("records") if hasattr(source, "reset_index") else source
        return Sheet("the articles", _numbered(records, "row", "the articles"))
    name = "standard input" if str(source) == "-" else str(source)
    data = read_stream(sys.stdin.buffer, name) if str(source) == "-" else read_bytes(Path(source))  # type: ignore[arg-type]
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(data, name, is_header)
    if data.startswith(b"PAR1"):
        return _parquet(data, name)
    text = decode(data, name)
    if re.match(r"\s*(?:\{|\[\s*[{\]])", text) or name.lower().endswith((".json", ".jsonl")):
        return _json(text, name)
    return _delimited(text, name, is_header)


def _limited(rows: Iterable[Row], name: str) -> list[Row]:
    if len(kept := list(islice(rows, MAX_ROWS + 1))) > MAX_ROWS:
        raise InputError(f"{name}: more rows than the limit of {MAX_ROWS:,}")
    return kept


def _numbered(records: Iterable[Any], unit: str, name: str) -> list[Row]:
    rows = _limited(((f"{unit} {number}", record) for number, record in enumerate(records, 1)), name)
    for place, record in rows:
        if not isinstance(record, Mapping):
            raise InputError(f"{name}, {place}: expected named fields, found {str(record)[:40]!r}")
    return rows


def _json(text: str, name: str) -> Sheet:
    """JSON lines, a list, or an object that wraps a list."""
    if re.match(r"\s*\{.*\}\s*\n\s*\S", text) or (
        name.lower().endswith(".jsonl") and re.match(r"\s*(?:\{ *\S|[^{\[\s]|$)", text)
    ):
        records = parse_jsonl(text, name, lambda row: expect(row, dict, "a line"))
        if len(records) != 1:
            numbers = (number for number, line in enumerate(text.split("\n"), 1) if line.strip())
            return Sheet(name, _limited(((f"line {n}", row) for n, row in zip(numbers, records, strict=True)), name))
    with located(name):
        document = json.loads(text)
    if isinstance(document, list):
        return Sheet(name, _numbered(document, "item", name))
    with located(name):
        lists = [value for value in expect(document, dict, "the file").values() if isinstance(value, list)]
    wrapped = document.get("articles", max((v for v in lists if v and isinstance(v[0], dict)), key=len, default=None))
    if not isinstance(wrapped, list):
        return Sheet(name, [("line 1", document)])
    return Sheet(name, _numbered(wrapped, "item", name), document)


def _parquet(data: bytes, name: str) -> Sheet:
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        check_size(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)), name)
        records = (record for batch in file.iter_batches(1024) for record in batch.to_pylist())
        return Sheet(name, _numbered(records, "row", name))
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(f"{name}: not a readable Parquet file ({error})") from error


def _workbook(data: bytes, name: str, is_header: IsHeader) -> Sheet:
    """Every sheet that has a header."""
    grids, hidden = read_grids(data, name)
    usable = [title for title, grid in grids.items() if _header_row(grid, is_header) is not None]
    usable = usable or sorted(grids, key=lambda title: -len(grids[title]))[:1]
    rows = (
        row
        for title in usable
        for row in _under_header([(f"{title}, row {n}", cells) for n, cells in enumerate(grids[title], 1)], is_header)
    )
    skipped = [
        f"the sheet {title!r} was not read: it has no header that is known" for title in grids if title not in usable
    ]
    skipped += [f"the sheet {title!r} was not read: it is hidden" for title in hidden]
    return Sheet(name, _limited(rows, name), problems=skipped)


def _delimited(text: str, name: str, is_header: IsHeader) -> Sheet:
    """The delimiter is the one that makes a header of an early row."""
    csv.field_size_limit(MAX_FILE_BYTES)
    top = text[:100_000].splitlines()[:HEADER_WITHIN]
    delimiters = sorted(",\t;|", key=lambda delimiter: -max((line.count(delimiter) for line in top[:3]), default=0))
    fitting = (
        d
        for d in delimiters
        if _header_row([next(csv.reader([line], delimiter=d), []) for line in top], is_header) is not None
    )
    delimiter = next(fitting, delimiters[0])

    def records(quoting: Any) -> Iterator[tuple[str, list[str]]]:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                yield f"line {line}", cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{name}, line {line}: a quotation mark is unclosed or out of place ({error})") from error

    try:
        grid = list(islice(records(csv.QUOTE_MINIMAL), MAX_ROWS + HEADER_WITHIN + 1))
    except InputError:
        if delimiter != "\t":
            raise
        grid = list(records(csv.QUOTE_NONE))  # Plain TSV does not quote, so its quotation marks are text.
    return Sheet(name, _limited(_under_header(grid, is_header), name))


def _header_row(grid: Sequence[Sequence[Any]], is_header: IsHeader) -> int | None:
    return next((index for index, cells in enumerate(grid[:HEADER_WITHIN]) if is_header(list(map(str, cells)))), None)


def _under_header(grid: Sequence[tuple[str, Sequence[Any]]], is_header: IsHeader) -> Iterator[Row]:
    """Rows by column name. With no header that is known, the widest early row serves, so that an error can list it."""
    grid = [(place, cells) for place, cells in grid if any(str(cell).strip() for cell in cells)]
    if not grid:
        return
    start = _header_row([cells for _, cells in grid[:HEADER_WITHIN]], is_header)
    if start is None:
        start = max(range(min(len(grid), 5)), key=lambda index: sum(map(bool, grid[index][1])))
    header = [str(cell).strip() for cell in grid[start][1]]
    for place, cells in grid[start + 1 :]:
        if list(cells) != list(grid[start][1]):  # Files that were joined repeat their header.
            row = dict(reversed(list(zip(header, cells, strict=False))))
            yield place, dict.fromkeys(header) | row | ({OVERFLOW: True} if any(cells[len(header) :]) else {})
