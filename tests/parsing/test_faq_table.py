import pytest

from domain.knowledge.reading import Unreadable
from infrastructure.parsing.faq_table import read_entries
from tests.parsing.samples import saved, workbook, workbook_97, xlsx
from tests.parsing.test_csv import written

WRITERS = {
    "csv": lambda rows: written(rows, ";").encode("gb18030"),
    "xlsx": lambda rows: xlsx({"说明": [["问题", "必填"], ["答案", "必填"]], "FAQ": rows}),
    "XLS": lambda rows: saved(workbook_97({"FAQ": rows})),
}


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize(
    "header",
    [
        ["No.", "QUESTION", "Similar questions", "similar_2", " Answer "],
        ["序号", "*标准问（必填）", "相似问1", "相似问2", "答案："],
    ],
)
def test_entries_with_the_rows_they_came_from(extension, header):
    rows = [
        ["售后常见问题"],
        [],
        header,
        [1, "能退货吗？", "可以退吗|怎么退\n能退货吗？", "想退货", "可以。\n\n七天内申请。"],
        [],
        [2, "Fee?", "", "", 8],
        [3],
    ]
    assert read_entries(f"a.{extension}", WRITERS[extension](rows)) == [
        (4, "能退货吗？", ["可以退吗", "怎么退", "想退货"], "可以。\n\n七天内申请。"),
        (6, "Fee?", [], "8"),
    ]


def test_merged_cells_and_several_sheets():
    rows = [["Q", "Similar", "A"], ["Returns"], ["Refund?", "Money back?", "Yes."], [None, "Repay?"]]
    book = workbook({"One": rows, "Two": [["答案", "问题"], ["八元", "运费？"]]})
    for merge in ("A2:C2", "A3:A4", "C3:C4"):
        book["One"].merge_cells(merge)
    assert read_entries("a.xlsx", saved(book)) == [
        (3, "Refund?", ["Money back?", "Repay?"], "Yes."),
        (2, "运费？", [], "八元"),
    ]


def test_a_hidden_entry_is_neither_imported_nor_dropped_unnoticed():
    book = workbook({"FAQ": [["Q", "A"], ["Fee?", "None."]]})
    book.active.row_dimensions[2].hidden = True
    with pytest.raises(Unreadable, match='Row 2 of "FAQ" is hidden'):
        read_entries("a.xlsx", saved(book))


@pytest.mark.parametrize(
    ("name", "text", "saying"),
    [
        ("a.csv", "question,text\nFee?,None", "no answer header.*answer, .*答案"),
        ("a.csv", "Fee?,None", "no question and answer header.*标准问.*回答"),
        ("a.csv", "question,answer\n\nFee?,", "Row 3 has no answer"),
        ("a.csv", 'question,answer\nFee?,"a\nb"\n,None', "Row 3 has no question"),
        ("a.csv", "question,answer\nFee?,No, never", "Row 2 has more cells"),
        ("a.csv", "question,answer,回答\nFee?,No,无", "more than one answer"),
        ("a.csv", "question,answer", "no entries"),
        ("a.csv", "", "is empty"),
        ("a.xlsx", "question,answer", "not really a .xlsx"),
        ("a.txt", "question,answer", "csv, xlsx, xls"),
    ],
)
def test_refusals(name, text, saying):
    with pytest.raises(Unreadable, match=saying):
        read_entries(name, text.encode())


def test_the_limit():
    assert len(read_entries("a.csv", b"Q,A\n" + b"Fee?,None\n" * 10_000)) == 10_000
    for count in (10_001, 40_000):
        with pytest.raises(Unreadable, match="10,000 entries") as raised:
            read_entries("a.csv", b"Q,A\n" + b"Fee?,None\n" * count)
        assert raised.value.code == "too_complex"
