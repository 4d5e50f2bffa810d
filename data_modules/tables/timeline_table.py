"""Timelines as a table with a row for each node: as dtels writes them, and as people edit or type them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dtels.data_modules.schema import Node
from dtels.data_modules.storage.predictions import is_marked
from dtels.data_modules.tables.columns import Table, TableOptions, read_table
from dtels.data_modules.tables.sheets import Source
from dtels.data_modules.text.markup import visible
from dtels.data_modules.text.words import one_line

FIELDS = ("date", "summary", "topic", "level", "sources", "drop", "focus")
FORMULA_START = r"(?=\s*[=+\-@＝＋－＠])"
"""A cell of a CSV file that starts so gets an apostrophe before it, or Excel would run it."""


def read_timeline_table(source: Source, options: TableOptions, needs: Sequence[str] = ()) -> Table:
    table = read_table(source, FIELDS, [[name] for name in ("date", "summary", *needs)], replace(options, columns={}))
    for _, row in table.rows:
        row.update(
            {name: re.sub(f"^'{FORMULA_START}", "", row[name]) for name in ("summary", "topic", "sources", "focus")}
        )
    if table.columns["sources"]:
        inherit(table)
    return table


def node_of(row: dict[str, Any]) -> Node:
    sources = tuple(filter(None, row["sources"].splitlines()))
    return Node(row["date"], one_line(visible(row["summary"])), sources, drop=is_marked(row["drop"]))


def inherit(table: Table) -> None:
    """A row that was added to one of our tables may lack its topic and level. It has those of the row above it."""
    for name in ("topic", "level"):
        above = next((row[name] for _, row in table.rows if row[name]), "")
        for _, row in table.rows:
            row[name] = above = row[name] or above
