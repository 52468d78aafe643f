from collections.abc import Iterator
from io import StringIO

import xlrd
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from domain.knowledge.reading import Reading
from infrastructure.parsing.cell_display import EAST_ASIAN_FORMATS, displayed
from infrastructure.parsing.encryption import password_protected
from infrastructure.parsing.office import refuse_encrypted_package
from infrastructure.parsing.sheets import MAX_ROWS, Sheet, TooManyRows, reading_of

_LAST_DAY = 2_957_003  # a larger number in a date cell is past the year 9999


def read(content: bytes) -> Reading:
    return reading_of(sheets(content, MAX_ROWS))


def sheets(content: bytes, most_rows: int) -> Iterator[Sheet]:
    refuse_encrypted_package(content)
    try:
        book = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=StringIO())
    except xlrd.biffh.XLRDError as error:
        if "encrypted" in str(error):
            raise password_protected() from error
        raise
    if sum(any(source.row_values(at)) for source in book.sheets() for at in range(source.nrows)) > most_rows:
        raise TooManyRows(most_rows)
    for source in book.sheets():
        yield Sheet(source.name, hidden=True) if source.visibility else _sheet(book, source)


def _sheet(book: xlrd.Book, source: xlrd.sheet.Sheet) -> Sheet:
    sheet = Sheet(
        source.name,
        hidden_rows={at + 1 for at, row in source.rowinfo_map.items() if row.hidden},
        hidden_columns={at + 1 for at, column in source.colinfo_map.items() if column.hidden},
    )
    for top in range(source.nrows):
        for left, cell in enumerate(source.row(top)):
            if cell.value != "":
                style = book.xf_list[source.cell_xf_index(top, left)]
                pattern = book.format_map[style.format_key].format_str or EAST_ASIAN_FORMATS.get(style.format_key)
                text = _shown(cell, pattern or "General", book)
                sheet.put(top + 1, left + 1, text, book.font_list[style.font_index].weight > 400)
    sheet.merge((left + 1, top + 1, right, bottom) for top, bottom, left, right in source.merged_cells)
    return sheet


def _shown(cell: xlrd.sheet.Cell, pattern: str, book: xlrd.Book) -> str:
    value: object = cell.value
    if cell.ctype == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code[int(cell.value)]
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif isinstance(value, float) and is_date_format(pattern):
        if not 0 <= value <= _LAST_DAY:
            return displayed(value, "General")
        value = from_excel(value, MAC_EPOCH if book.datemode else WINDOWS_EPOCH, is_timedelta_format(pattern))
    return displayed(value, pattern)
