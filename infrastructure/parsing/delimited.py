import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import groupby

from domain.knowledge.reading import Reading, Unreadable
from infrastructure.parsing.plain import decode
from infrastructure.parsing.sheets import MAX_ROWS, Sheet, TooManyRows, reading_of

_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?\n', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^,;\t\n ])"(?:[^"]|"")*+"')


def read(content: bytes) -> Reading:
    return reading_of(sheets(content, MAX_ROWS))


def sheets(content: bytes, most_rows: int) -> Iterator[Sheet]:
    text = decode(content)
    hint = _EXCEL_HINT.match(text)
    separator = hint[1] if hint else _separator(text)
    # Strict, or a quotation mark left open would swallow the rows after it.
    rows = csv.reader(StringIO(_EXCEL_HINT.sub("", text)), delimiter=separator, skipinitialspace=True, strict=True)
    sheet, number = Sheet(), 0
    try:
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                sheet.put(number, column, value)
            if len(sheet.rows) > most_rows:
                raise TooManyRows(most_rows)
    except csv.Error as error:
        raise Unreadable(
            f"Row {number + 1} has an unmatched quotation mark, or a cell of over {csv.field_size_limit():,} "
            'characters. Put the whole cell in quotation marks, and write any inside it twice ("").'
        ) from error
    yield sheet


def _separator(text: str) -> str:
    """The one on the longest run of lines. csv.Sniffer wants it on nearly all, so a preamble defeats it."""
    lines = [line for line in _QUOTED.sub("x", text[:200_000]).split("\n") if line.strip()]

    def evidence(separator: str) -> tuple[int, int, int]:
        counts = [line.count(separator) for line in lines]
        longest = max((list(run) for found, run in groupby(counts, bool) if found), key=len, default=[])
        columns, alike = Counter(longest).most_common(1)[0] if longest else (0, 0)
        return len(longest), alike, columns

    # On a tie the comma loses, as the likeliest to be part of the text.
    return max("\t;,", key=evidence)
