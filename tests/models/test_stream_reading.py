from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.conversations.declining import NO_ANSWER, DeclineFilter
from domain.models.chat import ModelUnavailable, Retracted, Usage
from domain.models.reasoning import ReasoningFilter
from infrastructure.llm.chunks import ChunkReader

STREAM = (
    ": keep-alive\r\n\r\n"
    'data: {"choices":[{"delta":{"role":"assistant","content":null,"reasoning_content":"hm"}}]}\r\n\r\n'
    'data:{"choices":[{"delta":{"content":"你好"}}],"usage":{"prompt_tokens":7,"completion_tokens":1}}\n\n'
    'data: {"choices":[{"delta":{"content":"\\ud83d，\\u0000世界"},"finish_reason":"length"}]}\n\n'
    'data: {"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}\n\ndata: [DONE]'
).encode()

cuts = st.lists(st.integers(0, 400), max_size=30)


def pieces(whole, cuts):
    edges = [0, *sorted(cut % (len(whole) + 1) for cut in cuts), len(whole)]
    return [whole[start:end] for start, end in pairwise(edges)]


@pytest.mark.fault(6, 9)
@given(cuts)
def test_a_stream_reads_the_same_however_the_network_splits_it(cuts):
    reader = ChunkReader()
    assert "".join(map(reader.feed, pieces(STREAM, cuts))) == "你好，世界"
    assert (reader.finish(), reader.usage, reader.finish_reason) == ("", Usage(7, 3), "length")


@pytest.mark.parametrize("stream", [b"<html>Welcome</html>\n", b"data: {nonsense\n", b'data: {"choices": 3}\n', b""])
def test_what_is_not_a_completion_is_a_failure(stream):
    reader = ChunkReader()
    with pytest.raises(ModelUnavailable):
        reader.feed(stream) or reader.finish()


@pytest.mark.fault(6)
@given(
    st.sampled_from(
        [
            ("\n<think>a < b </thin</think>\n\nAnswer <b>", False, "Answer <b>"),
            ("One<think>hm</think> two", False, "One two"),
            ("<thinking aloud> is text", False, "<thinking aloud> is text"),
            ("<think>never closed", False, ""),
            ("<th", False, "<th"),
            ("hm, hm</think>\nAnswer", False, "Answer"),
            ("hm, hm</think>\nAnswer", True, "Answer"),
        ]
    ),
    cuts,
)
def test_reasoning_stays_out_of_the_reply(case, cuts):
    (sent, begins_inside, expected), reply = case, ""
    reasoning = ReasoningFilter(begins_inside)
    for shown in [*(shown for piece in pieces(sent, cuts) for shown in reasoning.feed(piece)), *reasoning.finish()]:
        reply = "" if shown == Retracted() and not begins_inside else reply + shown
    assert reply == expected


@given(st.lists(st.sampled_from(["[", "[NO", "[1]", "_ANSWER]", "好", NO_ANSWER]), max_size=6).map("".join), cuts)
def test_the_declining_mark_is_noticed_and_never_shown(reply, cuts):
    decline = DeclineFilter()
    shown = "".join(map(decline.feed, pieces(reply, cuts))) + decline.finish()
    assert (shown, decline.declined) == (reply.partition(NO_ANSWER)[0], NO_ANSWER in reply)
