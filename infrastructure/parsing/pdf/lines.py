"""Lines of text, and the running headers and footers among them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mode

from infrastructure.parsing.pdf.page import Page, Word

NUMBERING = (
    r"第\s*[\d一二三四五六七八九十百]+\s*[章节節条條部篇]|[\d一二三四五六七八九十]{1,3}、"
    r"|[(（][\da-z一二三四五六七八九十]{1,3}[)）]|\d{1,2}[.．)）](?!\d)"
    r"|\d{1,2}(\.\d{1,2})+\.?(?= [A-Z一-鿿]|$)"
)
ITEM_MARK = re.compile(rf"{NUMBERING}|[•●○◦▪■□◆◇√✓①-⑳]|([-–*·]|[a-z][.)])(?= |$)|[QA问答]\d*[:：]")


@dataclass(eq=False)
class Line:
    words: list[Word]
    page: Page

    @cached_property
    def text(self) -> str:
        return "".join(" " * word.spaced + word.text for word in self.words).strip()

    @cached_property
    def size(self) -> float:
        return mode(word.size for word in self.words for _ in word.text)

    @property
    def bold(self) -> bool:
        return all(word.bold for word in self.words)

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @property
    def y(self) -> float:
        return self.words[0].y

    @cached_property
    def pieces(self) -> "list[Line]":
        """The line cut at gaps too wide for a space. A bullet stays with its item."""
        pieces = [[self.words[0]]]
        for word in self.words[1:]:
            follows_mark = word is self.words[1] and ITEM_MARK.fullmatch(self.words[0].text)
            if word.left - pieces[-1][-1].right > word.size * 1.1 and not follows_mark:
                pieces.append([])
            pieces[-1].append(word)
        return [Line(words, self.page) for words in pieces]


def into_lines(words: Iterable[Word], page: Page) -> list[Line]:
    """Keeps the order of drawing, which follows the columns where sorting by position would not."""
    lines: list[list[Word]] = []
    for word in words:
        last = lines[-1][-1] if lines else None
        if not last or abs(word.y - last.y) > max(word.size, last.size) * 0.6 or word.right < last.left:
            lines.append([])
        if word.text:
            lines[-1].append(word)
    return [Line(words, page) for words in lines if words]


def running_lines(pages: Sequence[Sequence[Line]]) -> dict[Line, str]:
    """Page headers, footers and numbers, each with the text worth keeping once: none if it counts pages."""
    running: dict[Line, str] = {}
    shapes: dict[Line, list[tuple[str, int, str]]] = {}
    for lines in filter(None, pages):
        page, lowest = lines[0].page, max(lines, key=lambda line: line.y)
        _, top, _, bottom = page.box
        if lowest.text == str(page.number) and lowest.y > bottom - (bottom - top) / 4:
            running[lowest] = ""
        for line in lines:
            if min(line.y - top, bottom - line.y) < (bottom - top) * 0.08:
                shapes[line] = [(line.text, 0, "")] + [
                    (
                        line.text[: number.start()],
                        int(number[0]) - page.number,
                        line.text[number.end() :] + "#",
                    )
                    for number in re.finditer(r"\d{1,4}", line.text)
                    if line.size < 13
                ]
    seen = Counter(shape for own in shapes.values() for shape in own)
    for line, own in shapes.items():
        if any(seen[shape] >= max(2, len(pages) / 3) for shape in own):
            running.setdefault(line, line.text if seen[own[0]] > 1 else "")
    return running
