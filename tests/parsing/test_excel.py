from datetime import date, datetime, time, timedelta

import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from domain.knowledge.reading import Block
from infrastructure.parsing.formats import read
from tests.parsing.samples import edited, saved, workbook, workbook_97, xlsx

pytestmark = pytest.mark.ac(35)

HEADER, TEA, CUP = ["商品", "价格", "备注"], ["绿茶", 30, "新品"], ["茶杯", 12.5]
ROWS = ["商品: 绿茶; 价格: 30; 备注: 新品", "商品: 茶杯; 价格: 12.5"]


def rows_of(rows, *merges):
    book = workbook({"Sheet": rows})
    for merge in merges:
        book.active.merge_cells(merge)
    return [block.text for block in read("a.xlsx", saved(book)).blocks[1:]]


def test_each_filled_sheet_is_a_heading_over_its_rows():
    reading = read("a.xlsx", xlsx({"价目": [HEADER, TEA, CUP], "Empty": []}))
    assert reading.blocks == (Block("价目", 1), *map(Block, ROWS))
    assert reading.warnings == ()


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        (0.15, "0%", "15%"),
        (0.1 + 0.2, "General", "0.3"),
        (6901234567892, "General", "6901234567892"),
        ("007", "@", "007"),
        (123, "00000", "00123"),
        (13800138000, "000-0000-0000", "138-0013-8000"),
        (2.675, "0.00", "2.68"),
        (-1234.5, '"¥"#,##0.00', "-¥1,234.50"),
        (-5, "#,##0;[Red](#,##0)", "(5)"),
        (0, '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_)', "$-"),
        (12.5, "#,##0.00 [$€-407]", "12.50 €"),
        (1500, '0.0,"k"', "1.5k"),
        (123456, '0\\.0,"万"', "12.3万"),
        (7, '0"天"', "7天"),
        (True, "General", "TRUE"),
        (date(2024, 3, 5), "dd/mm/yyyy", "2024-03-05"),
        (date(2024, 3, 5), 'yyyy"年"m"月"', "2024-03"),
        (datetime.fromisoformat("2024-03-05 09:30"), "m/d/yy h:mm", "2024-03-05 09:30"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
    ],
)
def test_cells_read_as_displayed(value, pattern, shown):
    book = workbook({"Sheet": [[value]]})
    book.active["A1"].number_format = pattern
    assert read("a.xlsx", saved(book)).blocks[1].text == shown

    old = workbook_97({"Sheet": []})
    stored = value / timedelta(days=1) if isinstance(value, timedelta) else value
    old.get_sheet(0).write(0, 0, stored, xlwt.easyxf(num_format_str=pattern))
    assert read("a.xls", saved(old)).blocks[1].text == shown


@pytest.mark.fault(20)
def test_excel_97_merges_and_hides_as_later_versions_do():
    book = workbook_97({"Prices": [HEADER, ["绿茶"], ["茶杯"], ["旧款", 1]], "Costs": [["secret"]]})
    sheet = book.get_sheet(0)
    sheet.write_merge(1, 2, 1, 1, 30)
    sheet.row(3).hidden = sheet.col(2).hidden = book.get_sheet(1).visibility = 1
    reading = read("a.xls", saved(book))
    assert [block.text for block in reading.blocks] == ["Prices", "商品: 绿茶; 价格: 30", "商品: 茶杯; 价格: 30"]
    hidden_cells, hidden_sheet = reading.warnings
    assert 'rows or columns of "Prices"' in hidden_cells
    assert 'hidden sheet "Costs"' in hidden_sheet


@pytest.mark.parametrize("format_id", [14, 31, 58])
def test_built_in_date_formats_of_chinese_excel(format_id):
    book = workbook({"Sheet": [[45356]]})
    book.active["A1"].number_format = "0.00"
    content = edited(saved(book), "xl/styles.xml", b'numFmtId="2"', b'numFmtId="%d"' % format_id)
    assert read("a.xlsx", content).blocks[1].text == "2024-03-05"


def test_titles_notes_and_empty_rows_leave_the_rows_the_same():
    rows = [["价目表"], ["制表", "销售部"], [], HEADER, [], TEA, [], [], CUP]
    assert rows_of(rows, "A1:C1") == ["价目表", "制表: 销售部", *ROWS]


def test_a_second_table_has_its_own_header():
    rows = [HEADER, TEA, [], ["运费"], ["地区", "首重", "续重"], ["华东", 8, 2]]
    assert rows_of(rows) == [ROWS[0], "运费", "地区: 华东; 首重: 8; 续重: 2"]


def test_a_row_of_group_names_above_the_header():
    assert rows_of([["基本", "详情"], HEADER, TEA], "B1:C1") == ["基本 商品: 绿茶; 详情 价格: 30; 详情 备注: 新品"]


def test_a_bold_header_may_be_figures():
    book = workbook({"Sheet": [["Size", 36, 38], ["Waist", 70, 74]]})
    for cell in book.active[1]:
        cell.font = Font(bold=True)
    assert read("a.xlsx", saved(book)).blocks[1].text == "Size: Waist; 36: 70; 38: 74"


@pytest.mark.fault(20)
def test_merged_values_reach_every_row_and_header_they_cover():
    rows = [["地区", "运费"], [None, "首重", "续重"], ["华东", 8, 2], [None, 9]]
    assert rows_of(rows, "A1:A2", "B1:C1", "A3:A4", "B4:C4") == [
        "地区: 华东; 运费 首重: 8; 运费 续重: 2",
        "地区: 华东; 运费 首重 / 运费 续重: 9",
    ]


@pytest.mark.fault(21)
def test_formatting_in_the_last_cell_of_the_sheet_adds_nothing():
    book = workbook({"Sheet": [HEADER, *[TEA] * 10]})
    for place in ("XFD1", "XFD1048576"):
        book.active[place].font = Font(bold=True)
    assert [block.text for block in read("a.xlsx", saved(book)).blocks[1:]] == [ROWS[0]] * 10


def test_what_is_hidden_or_uncalculated_is_left_out_and_named():
    book = workbook({"Prices": [HEADER, TEA, CUP, ["合计", "=B2+B3"]], "Costs": [["secret"]]})
    book["Costs"].sheet_state = "hidden"
    book["Prices"].column_dimensions["C"].hidden = book["Prices"].row_dimensions[3].hidden = True
    reading = read("a.xlsx", saved(book))
    assert [block.text for block in reading.blocks] == ["Prices", "商品: 绿茶; 价格: 30", "商品: 合计"]
    hidden_cells, formulas, hidden_sheet = reading.warnings
    assert 'rows or columns of "Prices"' in hidden_cells
    assert 'Formulas in "Prices"' in formulas
    assert 'hidden sheet "Costs"' in hidden_sheet


@pytest.mark.fault(19)
def test_nul_and_lone_surrogates_are_dropped():
    assert rows_of([["a_x0000_b_xD800_c_x000D_"]]) == ["abc"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["", "word{}x", "1{}1"]), max_size=4), max_size=7),
    st.sampled_from(["A1:B1", "A1:A2", "A2:D2", "B3:C4"]),
)
def test_no_cell_is_lost_whatever_the_layout(shapes, merge):
    rows = [[shape.format(f"{y}{x}") for x, shape in enumerate(row)] for y, row in enumerate(shapes)]
    book = workbook({"Sheet": [*rows, [], [], [], [], ["end"]]})
    book.active.merge_cells(merge)
    text = " ".join(block.text for block in read("a.xlsx", saved(book)).blocks)
    assert [value for row in book.active.values for value in row if value and value not in text] == []
