"""Records as a table, in Markdown that also reads well in a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from dtels.data_modules.text.markup import plain
from dtels.data_modules.text.words import one_line

NAMES = {
    "info": "Info",
    "granu": "Granu",
    "fact": "Fact",
    "coherence": "Coherence",
    "repeats": "Repeats",
    "first": "First node told",
    "last": "Last node told",
    "recall": "Recall",
    "count_error": "Count error",
    "date_f1": "Date F1",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rouge1_aligned": "ROUGE-1, aligned",
    "rouge2_aligned": "ROUGE-2, aligned",
    "line_length": "Median line length",
    "unusable_reviews": "Unusable reviews",
}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[_cell(value) for value in row] for row in rows]
    return tabulate(cells, [_cell(name) for name in header], "github", disable_numparse=True)


def records(corner: str, rows: Mapping[str, Mapping[str, Any]], names: Iterable[str] | None = None) -> str:
    """A row for each record, and a column for each of the names that any record has."""
    present = dict.fromkeys(name for row in rows.values() for name in row)
    shown = [name for name in names or present if name in present]
    header = [corner, *(NAMES.get(name, name[:1].upper() + name[1:]) for name in shown)]
    return table(header, ([label, *(row.get(name) for name in shown)] for label, row in rows.items()))


def _cell(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.1f}" if isinstance(value, float) else one_line(plain(str(value))).replace("|", "\\|")
