from collections.abc import Iterator
from functools import cache
from io import BytesIO
from typing import Any
from warnings import filterwarnings
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from domain.knowledge.reading import Reading
from infrastructure.parsing.cell_display import EAST_ASIAN_FORMATS, displayed
from infrastructure.parsing.office import open_package
from infrastructure.parsing.sheets import MAX_ROWS, Sheet, TooManyRows, reading_of

# They are about what would be lost on saving the workbook, which is never done.
filterwarnings("ignore", category=UserWarning, module="openpyxl")


def read(content: bytes) -> Reading:
    return reading_of(sheets(content, MAX_ROWS))


def sheets(content: bytes, most_rows: int) -> Iterator[Sheet]:
    with open_package(content) as package:
        _check_rows(package, most_rows)
    for source in load_workbook(BytesIO(content), read_only=True, keep_links=False).worksheets:
        yield _SheetParser(source).sheet() if source.sheet_state == "visible" else Sheet(source.title, hidden=True)


def _check_rows(package: ZipFile, most: int) -> None:
    """Counts rows with a value in the raw XML, since parsing that many would take most of a minute."""
    filled = 0
    for name in package.namelist():
        if name.startswith("xl/worksheets/"):
            with package.open(name) as part:
                rest = b""
                while filled <= most and (chunk := part.read(2**22)):
                    *rows, rest = (rest + chunk).split(b"row>")
                    filled += sum(b"v>" in row or b"is>" in row for row in rows)
    if filled > most:
        raise TooManyRows(most)


class _SheetParser(WorkSheetParser):
    """openpyxl's public readers either skip merged and hidden ranges or build every empty cell."""

    def __init__(self, sheet: Any) -> None:
        book = sheet.parent
        self._local_dates = {
            style_id: EAST_ASIAN_FORMATS[style.numFmtId]
            for style_id, style in enumerate(book._cell_styles)
            if style.numFmtId in EAST_ASIAN_FORMATS
        }
        super().__init__(
            sheet._get_source(),
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats={*book._date_formats, *self._local_dates},
            timedelta_formats=book._timedelta_formats,
        )
        self._source = sheet
        self._sheet = Sheet(sheet.title)

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if cell["value"] is None and element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
            self._sheet.uncalculated = True
        return cell

    def sheet(self) -> Sheet:
        @cache
        def style(style_id: int) -> tuple[str, bool]:
            sample = ReadOnlyCell(self._source, 1, 1, None, style_id=style_id)
            pattern = self._local_dates.get(style_id) or sample.number_format or "General"
            return pattern, bool(sample.font and sample.font.b)

        sheet = self._sheet
        for number, cells in self.parse():
            for cell in cells:
                if cell["value"] is not None:
                    pattern, bold = style(cell["style_id"] or 0)
                    sheet.put(number, cell["column"], unescape(displayed(cell["value"], pattern)), bold)
        sheet.merge(merged.bounds for merged in (self.merged_cells.mergeCell if self.merged_cells else ()))
        sheet.hidden_rows = {int(number) for number, row in self.row_dimensions.items() if _is_hidden(row)}
        sheet.hidden_columns = {
            column
            for span in filter(_is_hidden, self.column_dimensions.values())
            for column in range(int(span["min"]), int(span["max"]) + 1)
        }
        return sheet


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("hidden") in ("1", "true")
