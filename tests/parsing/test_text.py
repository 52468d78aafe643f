import pytest

from domain.knowledge.reading import Block
from infrastructure.parsing.formats import read

POLICY = ["退货政策：签收后七天内可以无理由退货。", "运费由买家承担，质量问题除外。"]


@pytest.mark.fault(17)
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030"])
def test_every_encoding_and_line_ending_reads_the_same(name, newline, encoding):
    assert read(name, (newline * 2).join(POLICY).encode(encoding)).blocks == tuple(map(Block, POLICY))


@pytest.mark.fault(17)
def test_utf8_that_looks_like_ascii_until_its_last_line():
    content = ("All plain English so far.\n\n" * 10_000 + "".join(POLICY)).encode()
    assert read("a.txt", content).blocks[-1].text == "".join(POLICY)


@pytest.mark.fault(17)
@pytest.mark.parametrize("repeats", [60, 10_000])
@pytest.mark.parametrize(
    ("ending", "encoding"),
    [
        ("".join(POLICY), "gb18030"),
        ("退貨政策：簽收後七天內可以無理由退貨。", "big5"),
        ("It’s £5 at the café.", "cp1252"),
    ],
)
def test_a_line_in_a_legacy_encoding_after_pages_of_english(repeats, ending, encoding):
    content = ("Parcels leave the warehouse within two days.\n\n" * repeats + ending).encode(encoding)
    assert read("a.txt", content).blocks[-1].text == ending


@pytest.mark.fault(19)
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_stray_nul_is_dropped(name):
    assert read(name, "七天内可以\0无理由退货。".encode()).blocks == (Block("七天内可以无理由退货。"),)


def test_plain_text_splits_at_empty_lines_and_list_items():
    blocks = read("a.txt", b"Q: When?\nA: Now.\n \nSteps:\n1. Pack\n2. Send").blocks
    assert [block.text for block in blocks] == ["Q: When?\nA: Now.", "Steps:", "1. Pack", "2. Send"]


def test_markdown():
    source = """---
title: Returns
---
# 退货

七天内**可以**退
货。See [the form](https://example.com/f) and
quote <order id>.<!-- draft -->

## Steps

1. Pack
   - Tape it
2. Send

| Zone | Fee |
|---|---|
| East | ~~9~~ 8 |

```
# no heading
```
"""
    assert read("a.md", source.encode()).blocks == (
        Block("title: Returns"),
        Block("退货", 1),
        Block("七天内可以退货。See the form (https://example.com/f) and quote <order id>."),
        Block("Steps", 2),
        Block("1. Pack"),
        Block("- Tape it"),
        Block("2. Send"),
        Block("Zone: East; Fee: 8"),
        Block("# no heading"),
    )
