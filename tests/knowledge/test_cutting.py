from hypothesis import given
from hypothesis import strategies as st

from domain.knowledge.cutting import cut
from domain.knowledge.reading import Block

texts = st.lists(
    st.sampled_from(["退货", "。", "，", "refund", " ", ". ", "4,755.11", "\n", "！”", "x" * 40]),
    min_size=1,
    max_size=120,
)
blocks = st.lists(
    st.builds(Block, texts.map("".join).filter(str.strip), st.integers(0, 3), st.none() | st.integers(1, 2)), max_size=8
)


def squeezed(parts):
    return "".join("".join(parts).split())


@given(blocks, st.integers(100, 300))
def test_without_overlap_every_character_is_kept_once_and_in_order(blocks, size):
    assert squeezed(s.content for s in cut(blocks, size, 0)) == squeezed(block.text for block in blocks)


@given(blocks, st.integers(100, 300), st.integers(0, 50))
def test_segments_fit_their_size_and_lose_nothing(blocks, size, overlap):
    segments = cut(blocks, size, overlap)
    assert all(0 < len(segment.content) <= size for segment in segments)
    remaining = iter(squeezed(segment.content for segment in segments))
    assert all(character in remaining for character in squeezed(block.text for block in blocks))


def test_cuts_follow_headings_and_pages():
    segments = cut(
        [Block("Guide", 1, 1), Block("Returns", 2, 1), Block("Thirty days.", 0, 1), Block("Unused.", 0, 2),
         Block("Shipping", 2, 2), Block("Free.", 0, 3)],
        500, 50,
    )  # fmt: skip
    assert [(s.content, s.headings, s.page) for s in segments] == [
        ("Guide\nReturns\nThirty days.", ("Guide", "Returns"), 1),
        ("Unused.", ("Guide", "Returns"), 2),
        ("Shipping\nFree.", ("Guide", "Shipping"), 3),
    ]


def test_a_covers_headings_stand_over_the_whole_document():
    cover = [Block("Tea Shop", 1, 1), Block("First quarter", 2, 1), Block("April 2026", 0, 1)]
    *_, last = cut([*cover, Block("Revenue", 2, 2), Block("It rose.", 0, 2)], 500, 50)
    assert last.headings == ("Tea Shop", "First quarter", "Revenue")


def test_a_long_paragraph_is_cut_between_sentences_which_overlap():
    sentences = [f"第{number}条规定了一件需要用二十多个字才能说清楚的事情。" for number in range(9)]
    first, second, *_ = cut([Block("".join(sentences))], 100, 30)
    assert first.content == "".join(sentences[:4])
    assert second.content == "".join(sentences[3:7])


def test_a_code_is_not_cut_in_two():
    segments = cut([Block("字" * 95 + "SO20260315007" + "字" * 50)], 100, 0)
    assert segments[1].content.startswith("SO20260315007")
