"""The cells of an Excel workbook as a person sees them: merged cells filled, and links kept."""

__lazy_modules__ = ["openpyxl"]

import io
import re
import zipfile
from typing import Any

import openpyxl
from python_calamine import CalamineSheet, CalamineWorkbook

from dtels.data_modules.errors import InputError
from dtels.data_modules.storage.files import check_size

type Grid = list[list[Any]]

_LINK_FORMULA = re.compile(r'=\s*HYPERLINK\(\s*"([^"]+)"', re.IGNORECASE)


class LinkedText(str):
    """A cell that shows one text and leads to an address."""

    url: str


def read_grids(data: bytes, name: str) -> dict[str, Grid]:
    """The sheets that are not empty, by name."""
    try:
        has_links = data.startswith(b"PK") and _has_links(zipfile.ZipFile(io.BytesIO(data)), name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {title: _cells(book.get_sheet_by_name(title)) for title in book.sheet_names}
        if has_links:
            _attach_links(grids, data)
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in many ways.
        raise InputError(f"{name}: not a readable Excel workbook ({error})") from error
    return {title: grid for title, grid in grids.items() if any(map(any, grid))}


def _has_links(archive: zipfile.ZipFile, name: str) -> bool:
    check_size(sum(part.file_size for part in archive.infolist()), name)
    sheets = (part for part in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part))
    return any(re.search(b"<hyperlink |HYPERLINK", archive.read(part)) for part in sheets)


def _cells(sheet: CalamineSheet) -> Grid:
    grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _attach_links(grids: dict[str, Grid], data: bytes) -> None:
    """Only openpyxl reads links. It is much slower, so it runs only where there are some."""
    for sheet in openpyxl.load_workbook(io.BytesIO(data)).worksheets:
        for cells, row in zip(sheet.iter_rows(), grids[sheet.title], strict=False):
            for column, cell in enumerate(cells):
                formula = _LINK_FORMULA.match(str(cell.value))
                if url := formula[1] if formula else cell.hyperlink and cell.hyperlink.target:
                    row += [""] * (column + 1 - len(row))
                    row[column] = LinkedText(row[column] or url)
                    row[column].url = url
