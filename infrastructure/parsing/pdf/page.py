"""What is drawn on a PDF page: words and ruled lines. Positions are in points, and y grows downwards."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import mode

import pypdfium2 as pdfium
from pypdfium2 import raw

Box = tuple[float, float, float, float]  # left, top, right, bottom

_BOLD_FONT = re.compile(rb"bold|black|heavy|cmbx|-medi", re.IGNORECASE)
_THICKEST_RULE = 3.5
# Look-alikes that fonts map their glyphs to. Folding all of Unicode would also turn m² into m2.
_ORDINARY = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0x2E80, 0x2FD6), *range(0xF900, 0xFB07))
} | str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳\uf0b7\uf0a7\uf06c\uf0d8\x02\ufffe",
    "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟••••\xad\xad",  # pdfium marks a line-end hyphen
)


@dataclass(slots=True)
class Word:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool
    spaced: bool  # white space comes before it

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass(frozen=True, slots=True)
class Page:
    number: int
    box: Box
    words: list[Word]
    rules: list[Box]
    is_picture: bool


def load_page(source: pdfium.PdfPage, number: int) -> Page:
    text = source.get_textpage()
    count = text.count_chars()
    turns = mode([round(_lettering(text, at)[1]) % 4 for at in range(0, count, count // 9 + 1)] or [0])

    def upright(left: float, bottom: float, right: float, top: float) -> Box:
        for _ in range(turns):
            left, bottom, right, top = bottom, -right, top, -left
        return left, -top, right, -bottom

    words = list(_words(text, upright))
    letters = "".join(word.text for word in words)
    if sum(unicodedata.category(letter) in ("Cc", "Co") for letter in letters) * 4 > len(letters):
        words, letters = [], ""  # a font that does not say which characters its glyphs are
    rules: list[Box] = []
    pictured = 0.0
    objects = list(source.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE]))
    for drawn in objects:
        if drawn.type == raw.FPDF_PAGEOBJ_PATH:
            rules += (upright(*_on_page(drawn, rule)) for rule in _rules(drawn))
        else:
            left, bottom, right, top = _on_page(drawn, drawn.get_bounds())
            pictured += (right - left) * (top - bottom)
    # Scanners stamp a page number or their own name on the picture.
    is_scan = len(letters) < 40 and pictured > math.prod(source.get_size()) / 2
    is_picture = is_scan or (not words and bool(objects or count))
    return Page(number, upright(*source.get_bbox()), words, rules, is_picture)


def _words(text: pdfium.PdfTextPage, upright: Callable[[float, float, float, float], Box]) -> Iterator[Word]:
    handle, rect = text.raw, raw.FS_RECTF()
    found: list[tuple[Word, list[int]]] = []
    spaced = True
    for at in range(text.count_chars()):
        letter = chr(min(raw.FPDFText_GetUnicode(handle, at), 0x10FFFF))
        if letter.isspace():
            spaced = True
            continue
        raw.FPDFText_GetLooseCharBox(handle, at, rect)
        left, top, right, bottom = upright(rect.left, rect.bottom, rect.right, rect.top)
        word = None if spaced else found[-1][0]
        if word and top < word.y < bottom and word.left <= left < word.right + (bottom - top) / 5:
            word.text, word.right = word.text + letter, right
            found[-1][1].append(at)
        else:
            found.append((Word(letter, left, top, right, bottom, 0, False, spaced), [at]))
        spaced = False
    for word, places in found:
        word.size, turns = _lettering(text, places[0])
        if abs(turns - round(turns)) < 0.1:  # slanted words are a watermark
            word.bold = _is_bold(text, places[0]) and _is_bold(text, places[-1])
            # pdfium gives a character beyond U+FFFF as two halves.
            whole = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
            word.text = whole.translate(_ORDINARY)
            yield word


def _lettering(text: pdfium.PdfTextPage, at: int) -> tuple[float, float]:
    """The size of a character as printed, and its direction in quarter turns."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text.raw, at, matrix)
    size = raw.FPDFText_GetFontSize(text.raw, at) * math.hypot(matrix.a, matrix.b)
    return round(abs(size) * 2) / 2, math.atan2(matrix.b, matrix.a) / (math.pi / 2)


def _is_bold(text: pdfium.PdfTextPage, at: int) -> bool:
    font = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text.raw, at, font, len(font), None)
    # Chinese fonts seldom have a bold face, so word processors stroke the outline instead.
    drawing = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text.raw, at))
    return bool(_BOLD_FONT.search(font.value) or drawing == raw.FPDF_TEXTRENDERMODE_FILL_STROKE)


def _rules(path: pdfium.PdfObject) -> Iterator[Box]:
    left, bottom, right, top = path.get_bounds()
    if min(right - left, top - bottom) < _THICKEST_RULE:
        yield left, bottom, right, top
        return
    fill, stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroked)
    matrix, x0, y0 = path.get_matrix(), 0.0, 0.0
    for at in range(raw.FPDFPath_CountSegments(path) if stroked else 0):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        x1, y1 = matrix.on_point(x.value, y.value)
        is_line = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
        if is_line and min(abs(x1 - x0), abs(y1 - y0)) < 1:
            yield min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
        x0, y0 = x1, y1


def _on_page(drawn: pdfium.PdfObject, box: Box) -> Box:
    while drawn := drawn.container:
        box = drawn.get_matrix().on_rect(*box)
    return box
