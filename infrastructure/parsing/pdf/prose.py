"""Undoes line wrapping, and tells headings from the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from domain.knowledge.reading import Block
from domain.text import HAN
from infrastructure.parsing.pdf.lines import ITEM_MARK, NUMBERING, Line
from infrastructure.parsing.wrapping import unwrap

_SENTENCE_END = re.compile(r"[.!?:;。！？：；][\"”’)）]?$")
_CONTENTS_ENTRY = re.compile(r"(\. ?|…|·){4,}\s*\d+$")
_NO_HEADING = re.compile(r"[.,;。，；、！!]$|^[\d\W年月日]+$|^\w+ \d+, \d{4}$|^[•●▪■□√]")
_UNBREAKABLE = re.compile(rf"[{HAN}].?|[^\s{HAN}]+")


class Paragraph:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.text = unwrap(line.text for line in lines)
        self.size, self.page = lines[0].size, lines[0].page.number
        self.bold = all(line.bold for line in lines)
        self.is_title_shaped = (
            len(lines) <= 2
            and 2 < len(self.text.encode()) <= 160
            and not (_NO_HEADING.search(self.text) or _CONTENTS_ENTRY.search(self.text))
        )

    def is_heading(self, body_size: float) -> bool:
        """Takes two signs, or type much larger than the body's: a false heading misleads every citation."""
        signs = self.bold + bool(re.match(NUMBERING, self.text)) + (self.size >= body_size * 1.1)
        return self.is_title_shaped and self.size >= body_size and (signs > 1 or self.size >= body_size * 1.3)


def paragraphs(lines: Sequence[Line]) -> Iterator[Paragraph]:
    start = 0
    for at in range(1, len(lines) + 1):
        if at == len(lines) or not _wraps(lines[at - 1], lines[at], lines[max(0, at - 6) : at + 5]):
            pieces = lines[start].pieces
            # A remark may share a heading's line.
            if at - start == 1 and pieces[0].bold and not pieces[-1].bold and ITEM_MARK.match(pieces[0].text):
                yield from (Paragraph([piece]) for piece in pieces)
            else:
                yield Paragraph(lines[start:at])
            start = at


def _wraps(line: Line, following: Line, around: Sequence[Line]) -> bool:
    size, drop = line.size, following.y - line.y
    restyled = abs(size - following.size) > 0.6 or (line.bold and not following.words[0].bold)
    if restyled or (following.bold and not line.words[-1].bold) or _CONTENTS_ENTRY.search(line.text):
        return False
    ends_sentence = bool(_SENTENCE_END.search(line.text))
    same_column = line.page is following.page and drop > 0
    if ITEM_MARK.match(following.text) or (drop > size * 2.4 if same_column else ends_sentence):
        return False
    if line.text.endswith("\xad"):
        return True
    column = [o for o in around if o.page is line.page and abs(o.left - line.left) < size * 4]
    edge = max(other.right for other in column)
    if ends_sentence:
        indented = following.left > line.left + size / 2 and not ITEM_MARK.match(line.text)
        drops = [b.y - a.y for a in column for b in column if b.y - a.y > size]
        if indented or drop > min(drops, default=0) * 1.15:
            return False
    # The longest of a few short lines, as in an address, marks no margin.
    left, _, right, _ = line.page.box
    is_margin = edge > left + (right - left) * 0.75 or (
        edge - line.left > size * 12
        and (following.text[0].islower() or sum(edge - other.right < size for other in column) > 2)
    )
    first = following.words[0]
    unit = _UNBREAKABLE.match(first.text)
    needed = (first.right - first.left) * len(unit[0] if unit else "") / len(first.text)
    return is_margin and line.right + needed + size * (0.3 if ends_sentence else 1.5) > edge


def outlined(items: Sequence[Paragraph | Block], commonest_size: float) -> Iterator[Block]:
    sizes: Counter[float] = Counter()
    for item in items:
        if isinstance(item, Paragraph) and not item.is_title_shaped:
            sizes[item.size] += len(item.text)
    body_size = max(sizes, key=sizes.__getitem__, default=commonest_size)
    open_sizes: list[float] = []
    for item in items:
        if isinstance(item, Block):
            yield item
        elif item.is_heading(body_size):
            open_sizes = [*(size for size in open_sizes if size > item.size), item.size]
            yield Block(item.text, len(open_sizes), item.page)
        else:
            yield Block(item.text, 0, item.page)


def dehyphenated(blocks: Iterable[Block]) -> Iterator[Block]:
    """A hyphen at a line's end stays if the document's own words show that it belongs to the spelling."""
    blocks = list(blocks)
    known = {word for block in blocks for word in re.findall(r"[\w\xad-]+", block.text.lower())}

    def mend(split: re.Match[str]) -> str:
        head, tail = split[1].lower(), split[2]
        is_compound = f"{head}-{tail}" in known or {head, tail} <= known or not tail.islower()
        return split[1] + "-" * (is_compound and head + tail.lower() not in known) + tail

    for block in blocks:
        text = re.sub(r"\b(\w+)\xad(\w+)", mend, block.text) if "\xad" in block.text else block.text
        yield Block(text.replace("\xad", "-"), block.heading_level, block.page)
