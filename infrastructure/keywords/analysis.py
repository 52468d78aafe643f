"""Text into search terms. Segments store their terms, so a change here needs a migration that reads them anew."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from zlib import crc32

import numpy as np
import rjieba
import Stemmer

from domain.text import HAN

# Terms are kept as 32-bit hashes: among a million of them, one query term in 4,000 meets a stranger.
POSTING = np.dtype([("term", "<u4"), ("count", "u1")])

_RUN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+(?:[-_./][^\W_{HAN}]+)*)")
_PART = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")

# Words that make a sentence a question. Documents lack them, so they would count as rare and missing.
_ASKING = frozenset(
    """
    请问 什么 什么样 什么时候 怎么 怎样 怎么样 怎么办 如何 为什么 为何 多少 多久 哪 哪些 哪里 哪个 哪儿 哪一 哪种
    几 谁 啥 是不是 是否 有没有 能不能 可不可以 一下 意思 吗 呢 吧 啊 呀 的 了 是 我 你 您 我们 你们
    你好 您好 请 谢谢 請問 什麼 甚麼 怎麼 怎樣 為什麼 為何 哪裡 哪個 哪種 幾 誰 嗎 我們 你們 請
    what which who whom whose when where why how many much do does did is are was were be been am
    can could would should will a an the of to i me my you your we our it its please tell hi hello s t
    """.split()  # noqa: SIM905
)

_stemmers = threading.local()  # a stemmer must not be shared between threads


def packed_terms(text: str) -> bytes:
    counts = Counter(map(crc32, map(str.encode, _terms(text, frozenset()))))
    postings = np.empty(len(counts), POSTING)
    postings["term"] = list(counts)
    postings["count"] = np.minimum(list(counts.values()), 255)
    return postings.tobytes()


def question_terms(text: str) -> list[int]:
    return sorted({crc32(term.encode()) for term in _terms(text, _ASKING)})


def _terms(text: str, skipped: frozenset[str]) -> Iterator[str]:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english")
    for chinese, other in _RUN.findall(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text).casefold())):
        if chinese:
            yield from _chinese_terms(chinese, skipped)
            continue
        parts = _PART.findall(other)
        if len(parts) > 1:
            yield "".join(parts)  # a code matches whole, with or without its hyphens, and by its parts
        yield from _stemmers.english.stemWords([part for part in parts if part not in skipped])


def _chinese_terms(run: str, skipped: frozenset[str]) -> Iterator[str]:
    """Characters and their pairs as well as words, as no dictionary cuts every name and term right."""
    words = [word if word not in skipped else " " for word in rjieba.cut(run)]
    yield from (f"·{word}" for word in words if word != " ")
    for stretch in "".join(words).split():
        yield from stretch
        yield from map(str.__add__, stretch, stretch[1:])
