from copy import deepcopy

import pytest

from domain.knowledge.reading import Block
from infrastructure.parsing.formats import read
from tests.parsing.samples import presentation, saved


def test_titles_head_their_slides_and_notes_stay_private():
    deck = presentation(("退货", "七天内可退"), ("Draft", "Unapproved"), ("Fees", "None"))
    deck.slides[0].notes_slide.notes_text_frame.text = "Offer 20% if pressed"
    deck.slides[1].element.set("show", "0")
    for date_footer_or_number in list(deck.slide_layouts[1].placeholders)[2:]:
        deck.slides[0].shapes.element.append(deepcopy(date_footer_or_number.element))
    reading = read("a.pptx", saved(deck))
    assert reading.blocks == (
        Block("退货", 1, 1),
        Block("- 七天内可退", 0, 1),
        Block("Fees", 1, 3),
        Block("- None", 0, 3),
    )
    assert reading.warnings == ("Hidden slides were left out: 2.",)


@pytest.mark.fault(20)
def test_tables_and_grouped_text():
    deck = presentation(("运费", ""))
    shapes = deck.slides[0].shapes
    shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "含税"
    table = shapes.add_table(3, 2, 0, 3_000_000, 900, 900).table
    for cell, text in zip(table.iter_cells(), ["地区", "首重", "华东", "8", "", "9"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    blocks = read("a.pptx", saved(deck)).blocks
    assert [block.text for block in blocks] == ["运费", "含税", "地区: 华东; 首重: 8", "地区: 华东; 首重: 9"]
