from pathlib import Path

import pytest
from docx import Document

from domain.knowledge.reading import Block
from infrastructure.parsing.formats import read
from tests.parsing.samples import add_table, docx, edited, saved

pytestmark = pytest.mark.ac(34)


def texts(content):
    return [block.text for block in read("a.docx", content).blocks]


def test_headings_and_paragraphs():
    assert read("A.DOCX", docx("# 退货", "七天内可退。", "", "## Fees", "None.")).blocks == (
        Block("退货", 1),
        Block("七天内可退。"),
        Block("Fees", 2),
        Block("None."),
    )


def test_list_items():
    document = Document()
    for text, style in [("Pack", "List Number"), ("Send", "List Number"), ("No cash", "List Bullet")]:
        document.add_paragraph(text, style)
    assert texts(saved(document)) == ["1. Pack", "2. Send", "- No cash"]


@pytest.mark.fault(20)
def test_merged_and_nested_cells_appear_once_in_each_row():
    document = Document()
    table = add_table(document, [["Plan", "Mon", "Tue"], ["Basic", "", ""], ["", "closed", ""]])
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(1, 1).merge(table.cell(1, 2)).text = "open"
    add_table(table.cell(2, 2), [["From", "To"], ["9", "12"]])
    assert texts(saved(document)) == [
        "Plan: Basic; Mon / Tue: open",
        "Plan: Basic; Mon: closed; Tue: From: 9; To: 12",
    ]


def test_a_form_has_labels_down_its_side_and_no_header():
    document = Document()
    for row in add_table(document, [["Name", "Kettle"], ["Colour", "Red"]]).rows:
        row.cells[0].paragraphs[0].runs[0].bold = True
    assert texts(saved(document)) == ["Name: Kettle", "Colour: Red"]


def test_headers_and_footers_appear_once():
    document = Document()
    document.add_paragraph("Body")
    document.add_section()
    for section in document.sections:
        section.header.is_linked_to_previous = False
        section.header.paragraphs[0].text = "Handbook"
        section.footer.paragraphs[0].text = "Hotline 400"
    assert texts(saved(document)) == ["Handbook", "Hotline 400", "Body"]


def test_tracked_changes_count_as_accepted():
    changes = (
        b'<w:del w:id="1" w:author="a"><w:r><w:delText>7</w:delText></w:r></w:del>'
        b'<w:ins w:id="2" w:author="a"><w:r><w:t>30</w:t></w:r></w:ins></w:p>'
    )
    assert texts(edited(docx("Days:"), "word/document.xml", b"</w:p>", changes)) == ["Days:30"]


@pytest.mark.fault(20)
def test_word_97_file():
    """No Python library writes this format, so the sample was saved by LibreOffice."""
    assert read("a.doc", Path(__file__).with_name("returns.doc").read_bytes()).blocks == (
        Block("售后服务手册"),
        Block("退货政策", 1),
        Block("签收后七天内可以无理由退货。"),
        Block("Shipping fees", 2),
        Block("地区: 华东; 方式: 快递; 运费: 8元"),
        Block("地区: 华东; 方式: 自提; 运费: 免费"),
    )
