"""Turns a table of any format into rows that make sense alone: "Header: value; Header: value"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

FIGURE = re.compile(r"[^\w]{0,3}\d[\d\W]*[元天件个]?")
_YEAR = re.compile(r"(19|20)\d\d")
_SENTENCE_OR_PROMPT = re.compile(r"[。！!:：]$|.{60}")


@dataclass(eq=False, slots=True)
class Cell:
    text: str
    bold: bool = False


# The filled cells by column, from left to right. A merged cell is one object in every place it covers.
Row = dict[int, Cell]


def spanned(table: Sequence[Sequence[tuple[Cell, int, int]]]) -> list[Row]:
    """Places cells that come in reading order, each with the number of columns and rows it spans."""
    grid: list[Row] = [{} for _ in table]
    for top, row in enumerate(table):
        left = 0
        for cell, across, down in row:
            while left in grid[top]:
                left += 1
            for covered in grid[top : top + down]:
                covered |= dict.fromkeys(range(left, left + across), cell)
    return [{at: cell for at, cell in sorted(row.items()) if cell.text} for row in grid]


def describe_rows(table: Sequence[Row]) -> Iterator[tuple[int, str]]:
    """Yields each row's index and text. No cell's text is lost, even where a header is misjudged."""
    places = [place for place, row in enumerate(table) if row]
    rows = [table[place] for place in places]
    starts = _header_rows(rows, places)
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        if start == end:
            continue
        body = start + _depth(rows, start) if start in starts else start
        headers = _headers(rows[start:body])
        used = {headers.get(column) for row in rows[body:end] for column in row}
        if not used.issuperset(headers.values()):
            yield places[start], "; ".join(dict.fromkeys(headers.values()))
        for at in range(body, end):
            titles_next_table = at + 1 in starts and len(_cells(rows[at])) == 1
            yield places[at], _describe(rows[at], {} if titles_next_table else headers)


def _cells(row: Row) -> list[Cell]:
    return list(dict.fromkeys(row.values()))


def _is_figure(cell: Cell) -> bool:
    return bool(FIGURE.fullmatch(cell.text))


def _are_labels(row: Row) -> bool:
    years = sum(bool(_YEAR.fullmatch(cell.text)) for cell in _cells(row))
    figures = sum(map(_is_figure, _cells(row)))
    return figures == 0 or figures == years > 1


def _depth(rows: Sequence[Row], start: int) -> int:
    """A header goes on for as long as the next row subdivides its merged cells."""
    for depth, (upper, lower) in enumerate(pairwise(rows[start : start + 3]), 1):
        pairs = {(cell, lower[column]) for column, cell in upper.items() if column in lower}
        subdivides = len(pairs) > len({above for above, _ in pairs})
        shares_corner = lower.get(min(upper)) in (None, upper[min(upper)]) or min(lower) < min(upper)
        over_figures = not all(map(_are_labels, rows[start + depth + 1 : start + depth + 2]))
        is_tier = shares_corner or over_figures or all(cell.bold for cell in lower.values())
        if not (subdivides and is_tier and _are_labels(lower)):
            return depth
    return min(3, len(rows) - start)


def _headers(tiers: Sequence[Row]) -> dict[int, str]:
    columns = sorted({column for tier in tiers for column in tier})
    return {c: " ".join(dict.fromkeys(tier[c].text for tier in tiers if c in tier)) for c in columns}


def _header_rows(rows: Sequence[Row], places: Sequence[int]) -> dict[int, None]:
    """Where each table starts, in order: a sheet or a grid may hold several, one below the other."""
    starts: dict[int, None] = {}
    header: Row = {}
    widest = body = 0
    for at, row in enumerate(rows):
        cells = _cells(row)
        if at < body or len(cells) < 2:
            continue
        after_title = at > 0 and len(_cells(rows[at - 1])) == 1
        after_gap = at > 0 and places[at] - places[at - 1] > 1
        if header:
            possible = after_title or after_gap or min(row) == min(header) > min(rows[at - 1])
        else:
            possible = after_title or after_gap or len(cells) > widest
        widest = max(widest, len(cells))
        if possible:
            end = at + _depth(rows, at)
            if _heads(rows[at:end], rows[end : end + 3], header):
                starts[at], header, body = None, row, end
    return starts


def _heads(tiers: Sequence[Row], below: Sequence[Row], current: Row) -> bool:
    if not below:
        return False
    row, columns = tiers[0], _headers(tiers).keys()
    cells = _cells(row)
    stands_out = all(cell.bold for cell in cells) and not all(cell.bold for cell in below[0].values())
    if current:
        # Inside a table, a row of words is more often data than a new header, so it takes evidence.
        repeated = [cell.text for cell in cells] == [cell.text for cell in _cells(current)]
        figures = {cell for column, cell in below[0].items() if column in columns and _is_figure(cell)}
        return repeated or (_are_labels(row) and (stands_out or len(figures) > 1))
    mostly_filled = {column for column in below[0] if sum(column in r for r in below) * 2 > len(below)}
    if sum(column > min(columns) for column in mostly_filled - columns) * 3 > len(columns):
        return False  # a note above a wider table
    is_form = cells[0].bold and not cells[1].bold
    has_prose = any(_SENTENCE_OR_PROMPT.search(cell.text) for cell in cells)
    return stands_out or (_are_labels(row) and not is_form and not has_prose)


def _are_form_fields(labels: Sequence[Cell], values: Sequence[Cell]) -> bool:
    return all(
        (label.bold and not value.bold) or (_is_figure(value) and not _is_figure(label))
        for label, value in zip(labels, values, strict=True)
    )


def _describe(row: Row, headers: dict[int, str]) -> str:
    named: dict[Cell, list[str]] = {}
    for column, cell in row.items():
        names = named.setdefault(cell, [])
        if (name := headers.get(column)) and name not in names:
            names.append(name)
    # A banner, or a label and its remark, merged across the table is not about the columns it covers.
    if len(named) <= 2 and (not headers or any(len(names) > len(named) for names in named.values())):
        first, *rest = (cell.text for cell in named)
        return f"{first.rstrip(':：')}: {rest[0]}" if rest else first
    labels, values = list(named)[::2], list(named)[1::2]
    if not headers and len(labels) == len(values) and _are_form_fields(labels, values):
        return "; ".join(_describe(dict(enumerate(pair)), {}) for pair in zip(labels, values, strict=True))
    return "; ".join(f"{' / '.join(names)}: {c.text}" if names else c.text for c, names in named.items())
