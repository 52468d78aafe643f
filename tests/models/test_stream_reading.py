from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.conversations.declining import NO_ANSWER, DeclineFilter
from domain.models.chat import Finished, ModelUnavailable, Usage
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


@given(cuts)
def test_a_stream_reads_the_same_however_the_network_splits_it(cuts):
    reader = ChunkReader()
    assert "".join(map(reader.feed, pieces(STREAM, cuts))) == "你好，世界"
    assert reader.finish() == Finished(Usage(7, 3), cut_short=True)


@pytest.mark.parametrize("stream", [b"<html>Welcome</html>\n", b"data: {nonsense\n", b'data: {"choices": 3}\n', b""])
def test_what_is_not_a_completion_is_a_failure(stream):
    reader = ChunkReader()
    with pytest.raises(ModelUnavailable):
        reader.feed(stream) or reader.finish()


@given(
    st.sampled_from(
        [
            ("\n<think>a < b </thin</think>\n\nAnswer <b>", "Answer <b>"),
            ("<thinking aloud> is text", "<thinking aloud> is text"),
            ("<think>never closed", ""),
            ("<th", "<th"),
        ]
    ),
    cuts,
)
def test_reasoning_stays_out_of_the_reply(case, cuts):
    reasoning = ReasoningFilter()
    assert "".join(map(reasoning.feed, pieces(case[0], cuts))) + reasoning.finish() == case[1]


@given(st.lists(st.sampled_from(["[", "[NO", "[1]", "_ANSWER]", "好", NO_ANSWER]), max_size=6).map("".join), cuts)
def test_the_declining_mark_is_noticed_and_never_shown(reply, cuts):
    decline = DeclineFilter()
    shown = "".join(map(decline.feed, pieces(reply, cuts))) + decline.finish()
    assert (shown, decline.declined) == (reply.partition(NO_ANSWER)[0], NO_ANSWER in reply)
