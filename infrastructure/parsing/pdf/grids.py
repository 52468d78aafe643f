"""Finds a PDF's tables, from their ruled lines or else from text set in columns."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from domain.knowledge.reading import Block
from domain.text import HAN
from infrastructure.parsing.pdf.lines import Line, into_lines
from infrastructure.parsing.pdf.page import Box, Page, Word
from infrastructure.parsing.tables import FIGURE, Cell, describe_rows
from infrastructure.parsing.wrapping import unwrap

_SLACK = 3.0  # points by which lines that are meant to meet may miss
_MOST_RULES = 400  # more on one page is a drawing
_SPREAD_OUT = re.compile(f"^[{HAN}]( [{HAN}])+$")  # a short label spaced to fill its cell


class Rule(NamedTuple):
    at: float
    start: float
    end: float

    def reaches(self, place: float, slack: float = 0) -> bool:
        return self.start - slack <= place <= self.end + slack


@dataclass
class Table:
    edges: list[float]
    rows: list[tuple[int, list[tuple[float, float, Cell]]]]  # the page, and each cell after its two sides
    merged_up: set[int] = field(default_factory=set)  # rows with no line above their first column

    def goes_on_in(self, other: "Table") -> bool:
        sides = (side for left, right, _ in other.rows[0][1] for side in (left, right))
        fits = all(any(abs(side - edge) < _SLACK for edge in self.edges) for side in sides)
        return fits and other.rows[0][0] == self.rows[-1][0] + 1

    def extend(self, other: "Table") -> None:
        """A row or merged cell that the page break cut has its first columns printed only before the break."""
        printed = {tuple(cell.text for *_, cell in cells) for _, cells in self.rows[:3]}
        rows = (cells for _, cells in other.rows)
        start = next((at for at, cells in enumerate(rows) if tuple(c.text for *_, c in cells) not in printed), 0)
        above = self.rows[-1][1]
        for at, (_, cells) in enumerate(other.rows[start:], start):
            if (at > start and at not in other.merged_up) or all(cell.bold for *_, cell in cells):
                break
            cells[:0] = [placed for placed in above if placed[1] < cells[0][0] + _SLACK]
            above = cells
        # The empty row lets a header that is printed again be recognised.
        self.rows += [(other.rows[0][0], []), *other.rows]

    def blocks(self) -> Iterator[Block]:
        rows = [
            {
                column: cell
                for left, right, cell in cells
                for column in range(bisect(self.edges, left + _SLACK), bisect(self.edges, right + _SLACK))
            }
            for _, cells in self.rows
        ]
        return (Block(text, page=self.rows[at][0]) for at, text in describe_rows(rows))


def lines_and_ruled_tables(page: Page) -> list[Line | Table]:
    words, tables = page.words, []
    for across, down in _grids(page):
        boxes = [_box_around(word, across, down) for word in words]
        cells: defaultdict[Box, list[Word]] = defaultdict(list)
        for word, box in zip(words, boxes, strict=True):
            if box:
                cells[box].append(word)
        if table := _ruled_table({box: into_lines(inside, page) for box, inside in cells.items()}, across, down):
            tables.append((across[0].at, table.edges[-1], table))
            words = [word for word, box in zip(words, boxes, strict=True) if not box]
    flow: list[Line | Table] = [*into_lines(words, page)]
    for top, right, table in sorted(tables, key=lambda found: found[0], reverse=True):
        # After the nearest line above it, since headers and footers may be drawn at any time.
        above = {
            at: item.y
            for at, item in enumerate(flow, 1)
            if isinstance(item, Line) and item.y < top and item.left < right
        }
        flow.insert(max(reversed(above), key=above.__getitem__, default=0), table)
    return flow


def aligned_rows(lines: Iterable[Line]) -> list[list[Line]]:
    """Each line by itself, except that a line in columns takes along the lines its cells wrap onto."""
    rows: list[list[Line]] = []
    for line in lines:
        if rows and _wraps_from(rows[-1], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _wraps_from(row: Sequence[Line], line: Line) -> bool:
    first, drop = row[0], line.y - row[-1].y
    in_later_column = len(first.pieces) > 1 and line.page is first.page and line.left > first.pieces[0].right
    beside = first.y - line.size < line.y and drop < 0
    return in_later_column and (beside or (len(line.pieces) == 1 and 0 < drop < line.size * 1.45))


def aligned_table(rows: Sequence[Sequence[Line]]) -> Table | None:
    lines = [line for row in rows for line in row]
    columns: list[list[float]] = []
    for piece in sorted((piece for line in lines for piece in line.pieces), key=lambda piece: piece.left):
        if columns and piece.left < columns[-1][1] + _SLACK:
            columns[-1][1] = max(columns[-1][1], piece.right)
        else:
            columns.append([piece.left, piece.right])
    if len(rows) < 2 or len(columns) < 2:
        return None
    edges = [*(left for left, _ in columns), columns[-1][1] + 2 * _SLACK]
    table = Table(edges, [])
    for row in rows:
        cells: defaultdict[int, list[Line]] = defaultdict(list)
        for piece in (piece for line in row for piece in line.pieces):
            cells[bisect(edges, piece.left)].append(piece)
        placed = [(edges[at - 1], edges[at], _cell(cells[at])) for at in sorted(cells)]
        table.rows.append((row[0].page.number, placed))
    return table


def _cell(lines: Sequence[Line]) -> Cell:
    text = _SPREAD_OUT.sub(lambda label: label[0].replace(" ", ""), unwrap(line.text for line in lines))
    return Cell(text, all(line.bold for line in lines))


def _joined(rules: Iterable[Rule]) -> list[Rule]:
    """Tables are often drawn a cell's side at a time."""
    levels: dict[float, list[Rule]] = {}
    level = float("-inf")
    for rule in sorted(rules):
        level = level if rule.at - level < _SLACK else rule.at
        levels.setdefault(level, []).append(rule._replace(at=level))
    joined: list[Rule] = []
    for rule in (rule for same_level in levels.values() for rule in sorted(same_level)):
        if joined and joined[-1].at == rule.at and joined[-1].reaches(rule.start, _SLACK):
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, rule.end))
        else:
            joined.append(rule)
    return [rule for rule in joined if rule.end - rule.start > 2 * _SLACK]


def _grids(page: Page) -> list[tuple[list[Rule], list[Rule]]]:
    """Sets of rules that touch one another, as those across and those down."""
    across = _joined(Rule((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in page.rules if x1 - x0 > y1 - y0)
    down = _joined(Rule((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in page.rules if x1 - x0 <= y1 - y0)
    grids: list[tuple[set[Rule], set[Rule]]] = []
    for upright in down if len(across) + len(down) <= _MOST_RULES else ():
        met = {r for r in across if r.reaches(upright.at, _SLACK) and upright.reaches(r.at, _SLACK)}
        grid = met, {upright}
        for touching in [other for other in grids if other[0] & met]:
            grids.remove(touching)
            grid = grid[0] | touching[0], grid[1] | touching[1]
        grids.append(grid)
    return [(sorted(rows), sorted(columns)) for rows, columns in grids if rows]


def _box_around(word: Word, across: Sequence[Rule], down: Sequence[Rule]) -> Box | None:
    x, y = word.left + min(word.size, word.right - word.left) / 2, word.y
    levels = [rule for rule in across if rule.reaches(x)] if across[0].at < y < across[-1].at else []
    below = bisect(levels, (y,))
    if not 0 < below < len(levels):
        return None
    top, bottom = levels[below - 1 : below + 1]
    sides = [rule.at for rule in down if rule.reaches(y)]
    left = max((side for side in sides if side < x), default=top.start)
    return left, top.at, min((side for side in sides if side >= x), default=top.end), bottom.at


def _ruled_table(cells: dict[Box, list[Line]], across: Sequence[Rule], down: Sequence[Rule]) -> Table | None:
    lefts, margin = {left for left, *_ in cells}, min(rule.start for rule in across)
    # The rest of a row from the page before may fill just one of its later columns.
    is_remainder = len(cells) == 1 and len(down) > 2 and min(lefts) > margin + 4 * _SLACK
    is_frame = len(lefts) < 2 and not is_remainder
    lacks_row_lines = any(
        len(lines) > 2 and all(FIGURE.fullmatch(line.text) for line in lines) for lines in cells.values()
    )
    if is_frame or lacks_row_lines:
        return None
    page = next(line.page.number for lines in cells.values() for line in lines)
    placed = [(box, _cell(lines)) for box, lines in sorted(cells.items()) if lines]
    edges = [rule.at for rule in _joined(Rule(x, 0, 99) for box in cells for x in box[::2])]
    tops = sorted({box[1] for box, _ in placed})
    rows = [
        (page, [(left, right, cell) for (left, top, right, bottom), cell in placed if top <= y < bottom]) for y in tops
    ]
    ruled_off = {rule.at for rule in across if rule.reaches(margin, _SLACK)}
    return Table(edges, rows, {at for at, y in enumerate(tops) if y not in ruled_off})
