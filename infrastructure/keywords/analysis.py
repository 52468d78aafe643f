"""Text into search terms. Segments store their terms, so a change here needs a migration that reads them anew."""

import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np
import opencc
import rjieba
import Stemmer

from domain.knowledge.entry import identity_of
from domain.knowledge.segment import Sentence
from domain.text import HAN

# Terms are kept as 32-bit hashes: among a million of them, one query term in 4,000 meets a stranger.
# Bit i of `sentences` says that the term stands in the segment's sentence i, counted modulo 32.
POSTING = np.dtype([("term", "<u4"), ("count", "u1"), ("sentences", "<u4")])

_NUMBER, _WORD_PAIR, _LETTERS = 2.0, 0.3, 0.3  # the weights of those kinds of term in a question; others weigh 1

_RUN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+(?:[-_./][^\W_{HAN}]+)*)")
_PART = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CODE = re.compile(r"(?=.*\d)[a-z\d][-_./a-z\d]{2,}")
_SHORT_WORD = re.compile(rf"[{HAN}]{{2,4}}")
_AROUND = " \t\n?!.,。、\"'“”「」"

# Words that make a sentence a question. Documents lack them, so they would count as rare and missing.
_ASKING = frozenset(
    """
    请问 什么 什么样 什么时候 怎么 怎样 怎么样 怎么办 如何 为什么 为何 多少 多久 哪 哪些 哪里 哪个 哪儿 哪一 哪种
    几 谁 啥 是不是 是否 有没有 能不能 可不可以 一下 意思 吗 呢 吧 啊 呀 的 了 是 我 你 您 我们 你们
    你好 您好 请 谢谢 甚么 时候 何时 几点 几天 几个 几年 多大 多长 多少钱 有
    哪家 哪位 哪年 哪一年 哪天 哪一个 这 这个 这份 这些 那 那个
    what which who whom whose when where why how many much do does did is are was were be been am
    can could would should will a an the of to i me my you your we our it its please tell hi hello s t
    """.split()  # noqa: SIM905
)

_stemmers = threading.local()  # a stemmer must not be shared between threads


@dataclass(frozen=True, slots=True)
class Asked:
    terms: dict[int, float]
    characters: frozenset[int]  # those of the terms that are one Chinese character
    wording: int  # the term of an entry that has this very question
    is_code: bool
    is_bare: bool  # only a code or a short word, which asks for the passages that hold it


def asked(question: str) -> Asked:
    weights = dict(_terms(question, _ASKING))
    terms = {crc32(term.encode()): weight for term, weight in weights.items()}
    characters = frozenset(crc32(term.encode()) for term in weights if len(term) == 1 and not term.isascii())
    core = _folded(question).strip(_AROUND)
    is_code = bool(_CODE.fullmatch(core))
    return Asked(
        terms,
        characters,
        _wording(question),
        is_code,
        is_code or (len(terms) > 1 and bool(_SHORT_WORD.fullmatch(core))),
    )


def packed_terms(sentences: Iterable[Sentence]) -> bytes:
    counts, places = Counter[int](), defaultdict[int, int](int)
    for number, sentence in enumerate(sentences):
        hashes = [crc32(term.encode()) for term, _ in _terms(sentence.text, frozenset())]
        hashes += [_wording(sentence.text)] if sentence.is_wording else []
        counts.update(hashes)
        place = 0xFFFFFFFF if sentence.is_title else 1 << number % 32
        for term in hashes:
            places[term] |= place
    return np.array([(term, min(counts[term], 255), places[term]) for term in sorted(counts)], POSTING).tobytes()


def _wording(question: str) -> int:
    return crc32(f"={identity_of(question)}".encode())


def _terms(text: str, skipped: frozenset[str]) -> Iterator[tuple[str, float]]:
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english")
    previous = ""
    for chinese, other in _RUN.findall(_folded(text)):
        if chinese:
            previous = ""
            yield from _chinese_terms(chinese, skipped)
            continue
        parts = _PART.findall(other)
        if len(parts) > 1:
            yield "".join(parts), _NUMBER  # a code matches whole, with or without its hyphens, and by its parts
        for part, stem in zip(parts, _stemmers.english.stemWords(parts), strict=True):
            if previous:
                yield f"{previous} {stem}", _WORD_PAIR
            previous = stem
            if part in skipped:
                continue
            yield stem, 1.0 if part.isalpha() else _NUMBER
            if part.isalpha():  # runs of four letters, which survive a typing error
                yield from ((f"#{f'<{part}>'[at : at + 4]}", _LETTERS) for at in range(max(1, len(part) - 1)))


def _chinese_terms(run: str, skipped: frozenset[str]) -> Iterator[tuple[str, float]]:
    """Characters and their pairs, as no dictionary cuts every name right. Words serve only to drop asking ones."""
    kept = "".join(" " if word in skipped else word for word in rjieba.cut(run)) if skipped else run
    for stretch in kept.split():
        yield from ((term, 1.0) for term in (*stretch, *map(str.__add__, stretch, stretch[1:])))


def _folded(text: str) -> str:
    return _THOUSANDS.sub("", unicodedata.normalize("NFKC", text).casefold().translate(_simplified()))


@cache
def _simplified() -> dict[int, str]:
    """Character by character, so that a question and a passage fold alike whatever stands around a word."""
    characters = [chr(code) for code in range(0x3400, 0xA000)]
    converted = opencc.OpenCC("t2s").convert(" ".join(characters)).split(" ")
    return {ord(given): to for given, to in zip(characters, converted, strict=True) if to != given}
