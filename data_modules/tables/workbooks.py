"""The cells of an Excel workbook as a person sees them: merged cells filled, links kept, hidden sheets left out."""

__lazy_modules__ = ["openpyxl"]

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from typing import Any

import openpyxl
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import check_size

type Grid = list[list[Any]]

_LINK_FORMULA = re.compile(r'=\s*HYPERLINK\(\s*"([^"]+)"', re.IGNORECASE)


class LinkedText(str):
    """A cell that shows one text and leads to an address."""

    url: str


def read_grids(data: bytes, name: str) -> tuple[dict[str, Grid], list[str]]:
    """The visible sheets that are not empty, by name; and the names of the hidden ones."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        parts = archive.infolist() if archive else []
        check_size(sum(part.file_size for part in parts), name)
        is_xlsx = any(part.filename == "xl/workbook.xml" for part in parts)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        grids = {s.name: _grid(book, s.name, is_xlsx or not archive, is_xlsx) for s in sheets if s.name not in hidden}
        for title, row, column, url in _link_formulas(archive) if archive and is_xlsx else ():
            _link(grids.get(title, []), row, column, url)
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in many ways.
        raise InputError(f"{name}: not a readable Excel workbook ({error})") from error
    return {title: grid for title, grid in grids.items() if any(map(any, grid))}, hidden


def _grid(book: CalamineWorkbook, title: str, has_merges: bool, has_links: bool) -> Grid:
    sheet = book.get_sheet_by_name(title, load_merged_cells=has_merges, load_hyperlinks=has_links)
    grid: Grid = sheet.to_python(skip_empty_area=False)
    for link in sheet.hyperlinks if has_links else ():
        (top, left), (bottom, right) = link.range
        if link.target:
            for row, column in product(range(top, min(bottom + 1, len(grid))), {left, right}):
                _link(grid, row, column, "#".join(filter(None, [link.target, link.location])))
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for cells in grid[top + 1 : bottom + 1]:
            cells[left : left + 1] = grid[top][left : left + 1]
    return grid


def _link(grid: Grid, row: int, column: int, url: str) -> None:
    for cells in grid[row : row + 1]:
        cells += [""] * (column + 1 - len(cells))
        cells[column] = LinkedText(cells[column] or url)
        cells[column].url = url


def _link_formulas(archive: zipfile.ZipFile) -> Iterator[tuple[str, int, int, str]]:
    """Only openpyxl reads formulas. It is slow, and refuses some programs' styles, so it gets a copy without them."""
    parts = [part for part in archive.namelist() if part != "xl/styles.xml"]
    if any(b"HYPERLINK(" in archive.read(part) for part in parts if part.startswith("xl/worksheets/")):
        with zipfile.ZipFile(unstyled := io.BytesIO(), "w") as copy:
            for part in parts:
                copy.writestr(part, archive.read(part))
        for sheet in openpyxl.load_workbook(unstyled, read_only=True).worksheets:
            sheet.reset_dimensions()
            for cell in (cell for cells in sheet.iter_rows() for cell in cells):
                if formula := _LINK_FORMULA.match(str(cell.value)):
                    yield sheet.title, cell.row - 1, cell.column - 1, formula[1]
