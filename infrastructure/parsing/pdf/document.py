from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from statistics import mode

import pypdfium2 as pdfium

from domain.knowledge.reading import Block, Reading, Unreadable
from infrastructure.parsing.encryption import password_protected
from infrastructure.parsing.pdf.grids import Table, aligned_rows, aligned_table, lines_and_ruled_tables
from infrastructure.parsing.pdf.lines import Line, running_lines
from infrastructure.parsing.pdf.page import Page, load_page
from infrastructure.parsing.pdf.prose import Paragraph, dehyphenated, outlined, paragraphs

MAX_PAGES = 2000
_USE_OCR = "Run text recognition (OCR) on the file, or upload the document it was made from."


def read(content: bytes) -> Reading:
    pages = list(_pages(content))
    if all(page.is_picture or not page.words for page in pages):
        raise Unreadable(f"The PDF has no text layer, as with a scan. {_USE_OCR}", "no_text_layer")
    flows = [lines_and_ruled_tables(page) for page in pages]
    running = running_lines([[item for item in flow if isinstance(item, Line)] for flow in flows])
    body = [item for flow in flows for item in flow if isinstance(item, Table) or item not in running]
    first_pages = {text: line.page.number for line, text in reversed(running.items())}
    commonest_size = mode(word.size for page in pages for word in page.words)
    blocks = (
        *(Block(text, page=number) for text, number in reversed(first_pages.items())),
        *dehyphenated(outlined(list(_assembled(body)), commonest_size)),
    )
    unread = ", ".join(str(page.number) for page in pages if page.is_picture)
    return Reading(blocks, (f"Pages with no text layer were not read: {unread}. {_USE_OCR}",) if unread else ())


def _pages(content: bytes) -> Iterator[Page]:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise password_protected() from error
        raise
    with closing(document):
        if len(document) > MAX_PAGES:
            raise Unreadable(
                f"The PDF has {len(document):,} pages; the limit is {MAX_PAGES:,}. Split it into parts.",
                "too_complex",
            )
        for number, source in enumerate(document, 1):
            with closing(source):
                yield load_page(source, number)


def _assembled(flow: Sequence[Line | Table]) -> Iterator[Paragraph | Block]:
    for _, run in groupby(flow, type):
        items = list(run)
        yield from _ruled([item for item in items if isinstance(item, Table)])
        yield from _unruled([item for item in items if isinstance(item, Line)])


def _ruled(parts: Sequence[Table]) -> Iterator[Block]:
    tables: list[Table] = []
    for part in parts:
        if tables and tables[-1].goes_on_in(part):
            # The empty row lets a header that is printed again be recognised.
            tables[-1].rows += [(part.rows[0][0], []), *part.rows]
        else:
            tables.append(part)
    return (block for table in tables for block in table.blocks())


def _unruled(lines: Sequence[Line]) -> Iterator[Paragraph | Block]:
    prose: list[Line] = []
    for in_columns, group in groupby(aligned_rows(lines), lambda row: len(row[0].pieces) > 1):
        rows = list(group)
        if in_columns and (table := aligned_table(rows)):
            yield from paragraphs(prose)
            yield from table.blocks()
            prose = []
        else:
            prose += (line for row in rows for line in row)
    yield from paragraphs(prose)
