"""Builds files to upload. Each function returns the file's bytes."""

from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import pypdfium2
import xlwt
from docx import Document
from openpyxl import Workbook
from PIL import Image as Bitmap
from pptx import Presentation
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.platypus import Image, Paragraph, SimpleDocTemplate, Table

CHINESE_FONT = "STSong-Light"
registerFont(UnicodeCIDFont(CHINESE_FONT))


def saved(document):
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def _heading(text):
    """Splits "## Title" into 2 and "Title"; any other text has level 0."""
    title = text.lstrip("#")
    return len(text) - len(title), title.strip()


def pdf(*parts, footer=None, password=None):
    """A part is a paragraph, a "# heading", a list of rows, or any reportlab flowable."""

    def draw_footer(canvas, document):
        if footer:
            canvas.setFont(CHINESE_FONT, 9)
            canvas.drawString(72, 40, footer.format(page=document.page))

    file = BytesIO()
    template = SimpleDocTemplate(file, pagesize=A4, encrypt=password)
    template.build([_flowable(part) for part in parts], onFirstPage=draw_footer, onLaterPages=draw_footer)
    return file.getvalue()


def _flowable(part):
    if isinstance(part, list):
        return pdf_table(part)
    if not isinstance(part, str):
        return part
    level, text = _heading(part)
    size = (10, 20, 16, 14)[level]
    font, wrap = ("Helvetica", None) if text.isascii() else (CHINESE_FONT, "CJK")
    style = ParagraphStyle("", fontName=font, fontSize=size, leading=size * 1.4, spaceAfter=8, wordWrap=wrap)
    return Paragraph(escape(text), style)


def pdf_table(rows, *style, ruled=True, **options):
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "black")] if ruled else []
    return Table(rows, style=[("FONT", (0, 0), (-1, -1), CHINESE_FONT), *grid, *style], spaceAfter=8, **options)


def scanned_page():
    picture = BytesIO()
    Bitmap.new("L", (40, 60), 200).save(picture, "PNG")
    return Image(picture, 430, 640)


def photographed(content):
    """The first page of a PDF as a Pillow image."""
    return pypdfium2.PdfDocument(content)[0].render(scale=2).to_pil()


def docx(*parts):
    """A part is a paragraph, a "# heading" or a list of rows."""
    document = Document()
    for part in parts:
        if isinstance(part, list):
            add_table(document, part)
        else:
            level, text = _heading(part)
            document.add_paragraph(text, f"Heading {level}" if level else None)
    return saved(document)


def add_table(container, rows):
    table = container.add_table(len(rows), len(rows[0]))
    for top, row in enumerate(rows):
        for left, text in enumerate(row):
            table.cell(top, left).text = text
    return table


def workbook(sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def xlsx(sheets):
    """Takes each sheet's rows by its name."""
    return saved(workbook(sheets))


def workbook_97(sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for top, row in enumerate(rows):
            for left, value in enumerate(row):
                sheet.write(top, left, value)
    return book


def presentation(*slides):
    """Each slide is a title and its text."""
    deck = Presentation()
    for title, text in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    return deck


def edited(package, part, old, new):
    """A copy of a .docx or .xlsx with some of one part's XML replaced."""
    file = BytesIO()
    with ZipFile(BytesIO(package)) as source, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        assert old in source.read(part)
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new) if name == part else source.read(name))
    return file.getvalue()
