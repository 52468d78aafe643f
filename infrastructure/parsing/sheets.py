"""What .xlsx, .xls and .csv files have in common once their cells are read."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from domain.knowledge.reading import Block, Reading, Unreadable
from domain.text import storable
from infrastructure.parsing.tables import Cell, Row, describe_rows

MAX_ROWS = 200_000


class TooManyRows(Unreadable):
    code = "too_complex"

    def __init__(self, most: int) -> None:
        super().__init__(f"The file has more than the limit of {most:,} filled rows. Split it into smaller files.")


@dataclass
class Sheet:
    """Rows and columns count from 1, as a spreadsheet shows them."""

    name: str = ""
    hidden: bool = False
    rows: dict[int, Row] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    uncalculated: bool = False

    def put(self, number: int, column: int, text: str, bold: bool = False) -> None:
        if text := storable(text).replace("\r\n", "\n").strip():
            self.rows.setdefault(number, {})[column] = Cell(text, bold)

    def merge(self, ranges: Iterable[tuple[int, int, int, int]]) -> None:
        numbers = sorted(self.rows)
        columns = sorted({column for row in self.rows.values() for column in row})
        for left, top, right, bottom in ranges:
            if cell := self.rows.get(top, {}).get(left):
                # Only over rows and columns in use: a merge may run to the edge of the sheet.
                across = dict.fromkeys(columns[bisect_left(columns, left) : bisect_right(columns, right)], cell)
                for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                    self.rows[number] |= across

    def visible_cells(self, number: int) -> Row:
        return {at: cell for at, cell in sorted(self.rows.get(number, {}).items()) if at not in self.hidden_columns}

    def omissions(self) -> Iterator[str]:
        if self.hidden:
            yield f'The hidden sheet "{self.name}" was left out. Unhide it to have it read.'
        if any(at in self.hidden_rows or not self.hidden_columns.isdisjoint(row) for at, row in self.rows.items()):
            yield f'Hidden or filtered rows or columns of "{self.name}" were left out. Show them to include them.'
        if self.uncalculated:
            yield f'Formulas in "{self.name}" have no saved result. Open the file in Excel and save it again.'


def reading_of(sheets: Iterable[Sheet]) -> Reading:
    blocks: list[Block] = []
    warnings: list[str] = []
    for sheet in sheets:
        numbers = range(1, max(sheet.rows, default=0) + 1)
        table = [sheet.visible_cells(number) for number in numbers if number not in sheet.hidden_rows]
        for cell in (cell for row in table for cell in row.values()):
            cell.text = " ".join(cell.text.split())
        if rows := [Block(text) for _, text in describe_rows(table)]:
            blocks += [Block(sheet.name, heading_level=1), *rows]
        warnings += sheet.omissions()
    return Reading(tuple(blocks), tuple(warnings))
