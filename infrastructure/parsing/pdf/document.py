from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from statistics import mode
from time import monotonic

import pypdfium2 as pdfium

from domain.knowledge.reading import Block, Reading, Unreadable
from infrastructure.parsing import ocr_extra
from infrastructure.parsing.encryption import password_protected
from infrastructure.parsing.page_ranges import page_ranges
from infrastructure.parsing.pdf.grids import Table, aligned_rows, aligned_table, lines_and_ruled_tables
from infrastructure.parsing.pdf.lines import Line, running_lines
from infrastructure.parsing.pdf.page import Page, load_page
from infrastructure.parsing.pdf.prose import Paragraph, dehyphenated, outlined, paragraphs

MAX_PAGES = 2000
MAX_OCR_PAGES = 20
OCR_SECONDS = 75  # no page is begun after this, so that a slow machine keeps what it has read within the time limit


def read(content: bytes) -> Reading:
    deadline = monotonic() + OCR_SECONDS
    with closing(_opened(content)) as document:
        pages = [_page(document, at) for at in range(len(document))]
        scans = [page.number for page in pages if page.is_picture]
        tried = _recognise(document, pages, deadline) if scans and ocr_extra.is_installed() else []
    advice = "Text recognition (OCR) found nothing to read there." if tried else ocr_extra.HOW_TO_INSTALL
    warnings = []
    untried = scans[len(tried) :] if ocr_extra.is_installed() else []
    if unread := [page.number for page in pages if page.is_picture and page.number not in untried]:
        warnings.append(f"Pages with no text layer were not read: {page_ranges(unread)}. {advice}")
    if untried:
        warnings.append(
            f"Scanned pages were not read: {page_ranges(untried)}. Text recognition (OCR) stops after "
            f"{MAX_OCR_PAGES} pages or {OCR_SECONDS} seconds. Upload the rest as separate files."
        )
    if recognised := [number for number in tried if number not in unread]:
        warnings.append(f"Check the figures and tables on pages read by OCR: {page_ranges(recognised)}.")
    if all(page.is_picture or not page.words for page in pages):
        raise Unreadable(" ".join(["The PDF has no text to read.", *warnings]), "no_text_layer")
    return Reading(page_blocks(pages), tuple(warnings))


def page_blocks(pages: Sequence[Page]) -> tuple[Block, ...]:
    flows = [lines_and_ruled_tables(page) for page in pages]
    running = running_lines([[item for item in flow if isinstance(item, Line)] for flow in flows])
    body = [item for flow in flows for item in flow if isinstance(item, Table) or item not in running]
    first_pages = {text: line.page.number for line, text in reversed(running.items())}
    commonest_size = mode(word.size for page in pages for word in page.words)
    return (
        *(Block(text, page=number) for text, number in reversed(first_pages.items())),
        *dehyphenated(outlined(list(_assembled(body)), commonest_size)),
    )


def _opened(content: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise password_protected() from error
        raise
    if len(document) > MAX_PAGES:
        with closing(document):
            message = f"The PDF has {len(document):,} pages; the limit is {MAX_PAGES:,}. Split it into parts."
        raise Unreadable(message, "too_complex")
    return document


def _page(document: pdfium.PdfDocument, at: int) -> Page:
    with closing(document[at]) as source:
        return load_page(source, at + 1)


def _recognise(document: pdfium.PdfDocument, pages: list[Page], deadline: float) -> list[int]:
    """Replaces the scans among the pages, as far as the limits allow, and returns the numbers of those tried."""
    from infrastructure.parsing.pdf.recognition import fitting_scale, recognised

    tried = []
    for scan in [page for page in pages if page.is_picture][:MAX_OCR_PAGES]:
        if monotonic() > deadline:
            break
        with closing(document[scan.number - 1]) as source:
            picture = source.render(scale=min(fitting_scale(*source.get_size()), 4)).to_pil()
            page = recognised(picture, scan.number)
        # Finding only the scanner's stamp again is not reading the page.
        if _letters(page) > _letters(scan):
            pages[scan.number - 1] = page
        tried.append(scan.number)
    return tried


def _letters(page: Page) -> int:
    return sum(letter.isalnum() for word in page.words for letter in word.text)


def _assembled(flow: Sequence[Line | Table]) -> Iterator[Paragraph | Block]:
    for _, run in groupby(flow, type):
        items = list(run)
        yield from _ruled([item for item in items if isinstance(item, Table)])
        yield from _unruled([item for item in items if isinstance(item, Line)])


def _ruled(parts: Sequence[Table]) -> Iterator[Block]:
    tables: list[Table] = []
    for part in parts:
        if tables and tables[-1].goes_on_in(part):
            tables[-1].extend(part)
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
