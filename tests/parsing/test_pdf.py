from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak

from domain.knowledge.reading import Block
from infrastructure.parsing.formats import read
from tests.parsing.samples import pdf, pdf_table, scanned_page

pytestmark = pytest.mark.ac(33)

POLICY = "退货的运费由买家承担，但是商品存在质量问题的情况下，运费由本公司承担并在三个工作日之内退回。" * 3
FEES = [["地区", "首重", "续重"], ["华东", "8.00", "2.00"], ["西北", "", "6.00"]]
FEE_ROWS = ["地区: 华东; 首重: 8.00; 续重: 2.00", "地区: 西北; 续重: 6.00"]


def texts(content):
    return [block.text for block in read("a.pdf", content).blocks]


def typeset(*lines, turned=False, watermark=None):
    file = BytesIO()
    canvas = Canvas(file, pagesize=(400, 400))
    if turned:
        canvas.transform(0, 1, -1, 0, 400, 0)
    canvas.setFont("Helvetica", 10)
    for number, line in enumerate(lines):
        canvas.drawString(50, 300 - 12 * number, line)
    if watermark:
        canvas.rotate(45)
        canvas.drawString(200, 0, watermark)
    canvas.save()
    return file.getvalue()


def test_headings_paragraphs_and_pages():
    english = "Parcels leave the Central Warehouse within two days of payment. " * 5
    content = pdf("# 售后手册", "## 退货", POLICY, PageBreak(), "## Shipping", english, "Ask us")
    assert read("a.pdf", content).blocks == (
        Block("售后手册", 1, 1),
        Block("退货", 2, 1),
        Block(POLICY, 0, 1),
        Block("Shipping", 2, 2),
        Block(english.strip(), 0, 2),
        Block("Ask us", 0, 2),
    )


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.text("退货运费由买家承担", min_size=1, max_size=200), min_size=1, max_size=4))
def test_chinese_paragraphs_come_back_whole_wherever_they_wrap(sentences):
    paragraphs = [f"{sentence}。" for sentence in sentences]
    assert texts(pdf(*paragraphs)) == paragraphs


def test_a_paragraph_runs_over_pages_past_their_footers():
    content = pdf(POLICY * 50, footer="售后手册 第 {page} 页")
    assert texts(content) == [POLICY * 50]


def test_a_running_footer_is_kept_once():
    content = pdf("One.", PageBreak(), "Two.", footer="Hotline 400-100-200")
    assert texts(content) == ["Hotline 400-100-200", "One.", "Two."]


def test_only_the_hyphens_that_wrapping_added_are_removed():
    content = typeset("A third-party seller gives a war-", "ranty, as does every other third-", "party shop.")
    assert texts(content) == ["A third-party seller gives a warranty, as does every other third-party shop."]


@pytest.mark.parametrize("options", [{}, {"turned": True}, {"watermark": "DRAFT"}])
def test_list_items_and_short_lines_stay_apart(options):
    lines = ["Warehouse: Distribution Centre East", "Open: weekdays", "1. Pack the item", "2. Send it"]
    assert texts(typeset(*lines, **options)) == lines


def test_radicals_and_ligatures_become_ordinary_characters():
    cmap = b"/ToUnicode 99 0 R /BaseFont /Helvetica"
    mapping = b"4 beginbfchar <41> <2F08> <42> <2EA0> <43> <FB01> <44> <00B2> endbfchar"
    stream = b"99 0 obj <</Length %d>> stream\n%s\nendstream endobj\nxref" % (len(mapping), mapping)
    content = typeset("AB Cve mD").replace(b"/BaseFont /Helvetica", cmap).replace(b"xref", stream, 1)
    assert texts(content) == ["人民 five m²"]


def test_a_large_date_or_sentence_is_no_heading():
    blocks = read("a.pdf", pdf("# 2024 年 04 月", "# 请妥善保管本手册。", POLICY)).blocks
    assert [block.heading_level for block in blocks] == [0, 0, 0]


@pytest.mark.parametrize("ruled", [True, False])
def test_table_rows_carry_their_headers(ruled):
    assert texts(pdf("运费如下。", pdf_table(FEES, ruled=ruled), "以上。")) == ["运费如下。", *FEE_ROWS, "以上。"]


@pytest.mark.fault(20)
def test_merged_and_wrapped_cells():
    rows = [["地区", "运费", ""], ["", "首重", "续重"], ["华东及\n华南", "8", "2"], ["", "9", "3"]]
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 2), (0, 3))]
    assert texts(pdf(pdf_table(rows, *spans))) == [
        "地区: 华东及华南; 运费 首重: 8; 运费 续重: 2",
        "地区: 华东及华南; 运费 首重: 9; 运费 续重: 3",
    ]


def test_a_cell_wraps_in_a_table_without_lines():
    rows = [["地区", "说明", "运费"], ["华东", "次日送\n达", "8"], ["西北", "五日送达", "15"]]
    assert texts(pdf(pdf_table(rows, ("VALIGN", (0, 0), (-1, -1), "TOP"), ruled=False))) == [
        "地区: 华东; 说明: 次日送达; 运费: 8",
        "地区: 西北; 说明: 五日送达; 运费: 15",
    ]


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_keeps_its_headers_on_later_pages(repeated):
    rows = [["Item", "Price"], *([f"Part {n}", f"{n}.50"] for n in range(60))]
    blocks = read("a.pdf", pdf(pdf_table(rows, repeatRows=repeated))).blocks
    assert [block.text for block in blocks] == [f"Item: Part {n}; Price: {n}.50" for n in range(60)]
    assert (blocks[0].page, blocks[-1].page) == (1, 2)


@pytest.mark.fault(20)
@pytest.mark.parametrize("header", [[], FEES[:1]])
def test_a_merged_cell_reaches_over_a_page_break(header):
    rest, top = [*header, ["", "9", "3"], ["", "10", "4"], ["", "11", "5"]], len(header)
    after = pdf_table(rest, ("SPAN", (0, top), (0, top + 1)), colWidths=80)
    assert texts(pdf(pdf_table(FEES[:2], colWidths=80), PageBreak(), after))[1:] == [
        "地区: 华东; 首重: 9; 续重: 3",
        "地区: 华东; 首重: 10; 续重: 4",
        "首重: 11; 续重: 5",
    ]


def test_the_rest_of_a_row_cut_by_a_page_break_says_whose_it_is():
    before, after = [["Item", "Care"], ["Kettle", "Descale monthly"]], [["", "and keep dry"]]
    content = pdf(pdf_table(before, colWidths=120), PageBreak(), pdf_table(after, colWidths=120))
    assert texts(content) == ["Item: Kettle; Care: Descale monthly", "Item: Kettle; Care: and keep dry"]


@pytest.mark.fault(18)
def test_scanned_pages_are_named_even_with_a_page_number_on_them():
    reading = read("a.pdf", pdf("Typed.", PageBreak(), scanned_page(), footer="{page}"))
    assert [block.text for block in reading.blocks] == ["Typed."]
    assert reading.warnings[0].startswith("Pages with no text layer were not read: 2.")
