"""Cuts a document into segments at its headings, then between blocks, then between sentences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from domain.knowledge.reading import Block
from domain.knowledge.segment import Segment
from domain.knowledge.sentences import sentences_of

_PAUSE = re.compile(r"[，、：\s]")
# An overlong sentence is cut at its last pause, or failing that anywhere outside a number or a code.
_PLACES_TO_CUT = (re.compile(rf".*{_PAUSE.pattern}"), re.compile(r".*[^0-9A-Za-z.,%_-]"))
_LONGEST_HEADING = 200
_MOST_ON_A_COVER = 80  # characters beside its headings


@dataclass
class _Section:
    path: tuple[str, ...]
    blocks: list[Block] = field(default_factory=list)  # the headings that open it, then its body


def cut(blocks: Sequence[Block], size: int, overlap: int) -> list[Segment]:
    return [segment for section in _sections(_under_cover(blocks)) for segment in _fill(section, size, overlap)]


def _under_cover(blocks: Sequence[Block]) -> Iterable[Block]:
    """A cover's headings name the whole document. Were they the cover's alone, "revenue in the first quarter"
    would find the cover of a first-quarter report, and not its figures."""
    cover = [block for block in blocks if block.page == 1]
    body = " ".join(block.text for block in cover if not block.heading_level)
    if not cover or len(body) > _MOST_ON_A_COVER or re.search(r"[。！？]|[.!?](?:\s|$)", body):
        return blocks
    depth = max(block.heading_level for block in cover)
    return (replace(b, heading_level=b.heading_level + depth) if b.heading_level and b.page != 1 else b for b in blocks)


def _sections(blocks: Iterable[Block]) -> Iterator[_Section]:
    above: list[Block] = []
    section = _Section(())
    for block in blocks:
        if block.heading_level:
            # A heading stays with the subheading that follows it directly.
            if section.blocks and not 0 < section.blocks[-1].heading_level < block.heading_level:
                yield section
                section = _Section(())
            above = [*(outer for outer in above if outer.heading_level < block.heading_level), block]
            section.path = tuple(heading.text[:_LONGEST_HEADING] for heading in above)
        section.blocks.append(block)
    yield section


def _fill(section: _Section, size: int, overlap: int) -> Iterator[Segment]:
    text, page, has_body = "", None, False
    for block in section.blocks:
        # A block that fits is kept whole, unless that would leave its heading alone.
        whole = len(block.text) <= size - (0 if has_body else len(text))
        previous = ""
        for piece in [block.text] if whole else _sentences(block.text, size):
            # A citation names one page, so a new page begins a new segment.
            if text.strip() and (len(text) + len(piece) > size or (has_body and block.page != page)):
                yield Segment(text.strip(), section.path, page)
                text = _tail(previous, min(overlap, size - len(piece)))
            text += piece
            previous = piece
            page, has_body = block.page, has_body or not block.heading_level
        text += "\n"
    if text.strip():
        yield Segment(text.strip(), section.path, page)


def _sentences(text: str, size: int) -> Iterator[str]:
    for sentence in sentences_of(text):
        start = 0
        while len(sentence) - start > size:
            window = sentence[start : start + size]
            places = (place.match(window, size // 2) for place in _PLACES_TO_CUT)
            end = next((place.end() for place in places if place), size)
            yield window[:end]
            start += end
        yield sentence[start:]


def _tail(sentence: str, room: int) -> str:
    """The overlap: the last sentence, or as many of its closing clauses as fit."""
    if len(sentence) <= room:
        return sentence
    pause = _PAUSE.search(sentence, len(sentence) - room)
    return sentence[pause.end() :] if pause else ""
