import csv
from io import StringIO

import pytest

from domain.knowledge.reading import Unreadable
from infrastructure.parsing.formats import read

TABLE = [["商品", "价格", "备注"], ["绿茶", "30,5", "新品, 限量;\n先到, 先得"], ["茶杯", "007", '5" 口径']]
ROWS = ["商品: 绿茶; 价格: 30,5; 备注: 新品, 限量; 先到, 先得", '商品: 茶杯; 价格: 007; 备注: 5" 口径']


def written(rows, separator):
    file = StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue()


def texts(text, encoding="utf-8"):
    return [block.text for block in read("a.csv", text.encode(encoding)).blocks]


@pytest.mark.fault(17)
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_every_separator_and_encoding_reads_the_same(separator, encoding):
    assert texts(written(TABLE, separator), encoding) == ROWS


@pytest.mark.parametrize("separator", ",;\t")
def test_a_preamble_and_empty_rows_leave_the_rows_the_same(separator):
    rows = [["价目表"], ["仅供参考, 以门店为准"], [], TABLE[0], ["", "", ""], TABLE[1], [], TABLE[2], []]
    assert texts(written(rows, separator)) == ["价目表", "仅供参考, 以门店为准", *ROWS]


def test_a_preamble_as_wide_as_the_table():
    assert texts("Exported,2024-03-05\n\nItem,Price\nCup,12\n") == ["Exported: 2024-03-05", "Item: Cup; Price: 12"]


def test_excels_separator_line_is_obeyed():
    assert texts("sep=|\n" + written(TABLE, "|")) == ROWS


def test_an_open_quotation_mark_is_refused_by_row():
    with pytest.raises(Unreadable, match="Row 2 has an unmatched quotation mark"):
        texts('Item,Note\nKettle,"steel\nCup,glass\n')
