from bisect import bisect_left, bisect_right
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

from domain.knowledge.reading import Block, Reading, Unreadable
from infrastructure.parsing.cell_display import displayed
from infrastructure.parsing.office import open_package
from infrastructure.parsing.tables import Cell, Row, describe_rows

MAX_ROWS = 200_000
# Dates and times built into East Asian editions of Excel, which openpyxl takes for plain numbers.
_EAST_ASIAN_FORMATS = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd") | dict.fromkeys(
    (32, 33, 34, 35, 55, 56), "h:mm"
)

# They are about what would be lost on saving the workbook, which is never done.
filterwarnings("ignore", category=UserWarning, module="openpyxl")


def read(content: bytes) -> Reading:
    with open_package(content) as package:
        _check_rows(package)
    blocks: list[Block] = []
    warnings: list[str] = []
    for sheet in load_workbook(BytesIO(content), read_only=True, keep_links=False).worksheets:
        if sheet.sheet_state != "visible":
            warnings.append(f'The hidden sheet "{sheet.title}" was left out. Unhide it to have it read.')
            continue
        parser = _SheetParser(sheet)
        if rows := [Block(text) for _, text in describe_rows(parser.visible_rows())]:
            blocks += [Block(sheet.title, heading_level=1), *rows]
        warnings += parser.omissions()
    return Reading(tuple(blocks), tuple(warnings))


def _check_rows(package: ZipFile) -> None:
    """Counts rows with a value in the raw XML, since parsing that many would take most of a minute."""
    filled = 0
    for name in package.namelist():
        if name.startswith("xl/worksheets/"):
            with package.open(name) as part:
                rest = b""
                while filled <= MAX_ROWS and (chunk := part.read(2**22)):
                    *rows, rest = (rest + chunk).split(b"row>")
                    filled += sum(b"v>" in row or b"is>" in row for row in rows)
    if filled > MAX_ROWS:
        raise Unreadable(
            f"The workbook has more than the limit of {MAX_ROWS:,} filled rows. Split it into smaller files.",
            "too_complex",
        )


class _SheetParser(WorkSheetParser):
    """openpyxl's public readers either skip merged and hidden ranges or build every empty cell."""

    def __init__(self, sheet: Any) -> None:
        book = sheet.parent
        self._local_dates = {
            style_id: _EAST_ASIAN_FORMATS[style.numFmtId]
            for style_id, style in enumerate(book._cell_styles)
            if style.numFmtId in _EAST_ASIAN_FORMATS
        }
        super().__init__(
            sheet._get_source(),
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats={*book._date_formats, *self._local_dates},
            timedelta_formats=book._timedelta_formats,
        )
        self._sheet = sheet
        self._uncalculated = self._hid_cells = False

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if cell["value"] is None and element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
            self._uncalculated = True
        return cell

    def visible_rows(self) -> list[Row]:
        rows = self._filled_rows()
        numbers = sorted(rows)
        columns = sorted({column for row in rows.values() for column in row})
        for merged in self.merged_cells.mergeCell if self.merged_cells else ():
            left, top, right, bottom = merged.bounds
            if cell := rows.get(top, {}).get(left):
                # Only over rows and columns in use: a merge may run to the edge of the sheet.
                across = dict.fromkeys(columns[bisect_left(columns, left) : bisect_right(columns, right)], cell)
                for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                    rows[number] |= across
        hidden_rows = {int(number) for number, row in self.row_dimensions.items() if _is_hidden(row)}
        hidden_columns = {
            column
            for span in filter(_is_hidden, self.column_dimensions.values())
            for column in range(int(span["min"]), int(span["max"]) + 1)
        }
        self._hid_cells = not (hidden_rows.isdisjoint(rows) and hidden_columns.isdisjoint(columns))
        return [
            {at: cell for at, cell in sorted(rows.get(number, {}).items()) if at not in hidden_columns}
            for number in range(1, max(rows, default=0) + 1)
            if number not in hidden_rows
        ]

    def omissions(self) -> Iterator[str]:
        name = self._sheet.title
        if self._hid_cells:
            yield f'Hidden or filtered rows or columns of "{name}" were left out. Show them to include them.'
        if self._uncalculated:
            yield f'Formulas in "{name}" have no saved result. Open the file in Excel and save it again.'

    def _filled_rows(self) -> dict[int, Row]:
        @cache
        def style(style_id: int) -> tuple[str, bool]:
            sample = ReadOnlyCell(self._sheet, 1, 1, None, style_id=style_id)
            pattern = self._local_dates.get(style_id) or sample.number_format or "General"
            return pattern, bool(sample.font and sample.font.b)

        rows: dict[int, Row] = {}
        for number, cells in self.parse():
            for cell in cells:
                if cell["value"] is not None:
                    pattern, bold = style(cell["style_id"] or 0)
                    if text := " ".join(unescape(displayed(cell["value"], pattern)).split()):
                        rows.setdefault(number, {})[cell["column"]] = Cell(text, bold)
        return rows


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("hidden") in ("1", "true")
