import subprocess
import sys
from io import BytesIO
from pathlib import Path
from random import Random
from zipfile import ZIP_DEFLATED, ZipFile

import pypdfium2
import pytest

from domain.knowledge.reading import Unreadable
from infrastructure.parsing.formats import FORMATS, read
from tests.parsing.samples import docx, edited, pdf, presentation, saved, scanned_page, workbook_97, xlsx

pytestmark = pytest.mark.ac(36)

FILES = {
    "pdf": pdf("Hello."),
    "docx": docx("Hello."),
    "xlsx": xlsx({"Sheet": [["Hello."]]}),
    "xls": saved(workbook_97({"Sheet": [["Hello."]] * 300})),
    "pptx": saved(presentation(("Hello", "Hello."))),
    "doc": Path(__file__).with_name("returns.doc").read_bytes(),
}


def refusal(extension, content, saying):
    with pytest.raises(Unreadable, match=saying) as raised:
        read(f"a.{extension}", content)
    return raised.value.code


@pytest.mark.parametrize("extension", FORMATS)
def test_no_bytes_or_random_bytes(extension):
    assert refusal(extension, b"", "is empty") == "empty_file"
    assert refusal(extension, Random(1).randbytes(4000), "damaged|binary") == "damaged_file"


@pytest.mark.parametrize("extension", FILES)
def test_truncated(extension):
    content = FILES[extension]
    assert refusal(extension, content[: len(content) // 2], "incomplete") == "damaged_file"


@pytest.mark.parametrize(("real", "named"), [(a, b) for a in FILES for b in FORMATS if a != b])
def test_mislabelled(real, named):
    assert refusal(named, FILES[real], "not really|real extension") == "damaged_file"


def test_unknown_type():
    assert refusal("exe", b"MZ", "pdf, docx") == "damaged_file"


@pytest.mark.fault(18)
def test_an_empty_extraction_is_no_success():
    assert refusal("pdf", pdf(scanned_page()), "OCR") == "no_text_layer"
    for extension, content in [("docx", docx(" ")), ("xlsx", xlsx({"Sheet": []})), ("txt", b" \r\n")]:
        assert refusal(extension, content, "no text") == "empty_file"


def test_encrypted():
    assert refusal("pdf", pdf("Hello.", password="secret"), "encrypted") == "encrypted"

    locked = bytearray(FILES["doc"])
    locked[locked.index(b"\xec\xa5") + 11] |= 1  # the flag in the header of Word's main stream
    assert refusal("doc", bytes(locked), "encrypted") == "encrypted"

    # The record that starts an encrypted workbook, in place of the one that gives the code page.
    locked = FILES["xls"].replace(bytes.fromhex("42000200b004"), bytes.fromhex("2f0002000000"))
    assert refusal("xls", locked, "encrypted") == "encrypted"

    # A compound file whose stream has the name that Office gives an encrypted package.
    old, new = (name.ljust(17, "\0").encode("utf-16-le") for name in ("WordDocument", "EncryptedPackage"))
    for extension in ("docx", "xlsx", "xls", "pptx"):
        assert refusal(extension, FILES["doc"].replace(old, new), "encrypted") == "encrypted"


def test_too_many_pages():
    document = pypdfium2.PdfDocument.new()
    for _ in range(2001):
        document.new_page(100, 100)
    assert refusal("pdf", saved(document), "2,001 pages; the limit is 2,000") == "too_complex"


def test_too_many_rows_counts_only_filled_ones():
    def with_rows(row):
        return edited(FILES["xlsx"], "xl/worksheets/sheet1.xml", b"</row>", b"</row>" + row * 200_000)

    assert refusal("xlsx", with_rows(b"<row><c><v>1</v></c></row>"), "200,000") == "too_complex"
    assert read("a.xlsx", with_rows(b"<row></row>")).blocks[1].text == "Hello."
    assert refusal("csv", b"a,1\n" * 200_001, "200,000") == "too_complex"


def test_too_large_unpacked():
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as package, package.open("part", "w") as part:
        for _ in range(401):
            part.write(bytes(2**20))
    for extension in ("docx", "xlsx", "pptx"):
        assert refusal(extension, file.getvalue(), "400 MB") == "too_complex"


def test_running_out_of_memory_is_not_blamed_on_the_file(monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("chardet.detect", exhausted)
    with pytest.raises(MemoryError):
        read("a.txt", b"Hello.")


def test_listing_the_formats_loads_no_reader():
    script = "import sys, infrastructure.parsing.formats; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded.isdisjoint({"pypdfium2", "office_oxide", "openpyxl", "chardet", "markdown_it", "xlrd", "rapidocr"})
