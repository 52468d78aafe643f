import subprocess
import sys
from io import BytesIO

import pytest
from PIL import Image, ImageOps

from domain.knowledge.reading import Block, Unreadable
from infrastructure.parsing.formats import read
from tests.parsing.samples import pdf, photographed

pytestmark = pytest.mark.fault(18)

POLICY = "Parcels leave the warehouse within two days of payment and reach most towns by the end of the week. " * 2
PAGE = photographed(pdf(POLICY))
SLIP = photographed(pdf("Free returns")).crop((120, 130, 400, 210))


def stored(picture, kind, **options):
    file = BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def test_a_scanned_page_comes_back_as_paragraphs():
    assert read("a.pdf", stored(PAGE, "PDF", resolution=144)).blocks == (Block(POLICY.strip(), 0, 1),)


def test_pictures_however_they_are_stored():
    turned = Image.Exif()
    turned[274] = 6  # as a phone held upright records it
    transparent = Image.new("RGBA", SLIP.size)
    transparent.putalpha(ImageOps.invert(SLIP.convert("L")))
    for name, content in [
        ("a.jpg", stored(SLIP.rotate(90, expand=True), "JPEG", exif=turned)),
        ("a.png", stored(transparent, "PNG")),
        ("a.jpeg", stored(SLIP, "PNG")),
    ]:
        assert read(name, content).blocks == (Block("Free returns"),)


def test_pages_past_the_limit_are_named():
    reading = read("a.pdf", stored(SLIP, "PDF", resolution=288, save_all=True, append_images=[SLIP] * 22))
    assert [block.page for block in reading.blocks] == list(range(1, 21))
    unread, recognised = reading.warnings
    assert "not read: 21-23" in unread
    assert "read by OCR: 1-20" in recognised


def test_pages_past_the_time_allowed_are_named(monkeypatch):
    monkeypatch.setattr("infrastructure.parsing.pdf.document.monotonic", iter([0, 1, 76]).__next__)
    reading = read("a.pdf", stored(SLIP, "PDF", resolution=288, save_all=True, append_images=[SLIP] * 2))
    assert reading.blocks == (Block("Free returns", 0, 1),)
    assert "not read: 2-3" in reading.warnings[0]


@pytest.mark.parametrize(
    ("size", "saying"), [((300, 300), "No text"), ((1, 900), "No text"), ((9000, 8000), "64 mega")]
)
def test_blank_and_oversized_pictures(size, saying):
    with pytest.raises(Unreadable, match=saying):
        read("a.png", stored(Image.new("1", size, 1), "PNG"))


def outcome(setup, name, content):
    script = f"""
import sys
{setup}
from domain.knowledge.reading import Unreadable
from infrastructure.parsing.formats import FORMATS, read
try:
    print("png" in FORMATS, read({name!r}, sys.stdin.buffer.read()))
except Unreadable as error:
    print("png" in FORMATS, error.code, error)
"""
    return subprocess.check_output([sys.executable, "-c", script], input=content).decode()


def test_the_largest_picture_fits_the_memory_cap():
    capped = (
        "import os, resource; os.environ['OPENBLAS_NUM_THREADS'] = '1'; "
        "resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))"
    )
    assert "Parcels leave the warehouse" in outcome(capped, "a.jpg", stored(PAGE.resize((6700, 9500)), "JPEG"))


def test_no_model_is_downloaded():
    offline = "sys.addaudithook(lambda event, _: event in ('socket.getaddrinfo', 'socket.connect') and sys.exit(1))"
    assert "Free returns" in outcome(offline, "a.png", stored(SLIP, "PNG"))


@pytest.mark.parametrize(("kind", "code"), [("pdf", "no_text_layer"), ("png", "damaged_file")])
def test_without_the_extra_the_refusal_says_how_to_get_it(kind, code):
    said = outcome("sys.modules['rapidocr'] = None", f"a.{kind}", stored(SLIP, kind))
    assert said.startswith(f"False {code}")
    assert "casewright[ocr]" in said
