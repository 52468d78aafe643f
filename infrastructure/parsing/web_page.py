"""Keeps all of a page but its navigation. Article extractors flatten short pages and drop folded answers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from domain.knowledge.reading import Block, Reading
from infrastructure.parsing.plain import decode, with_address
from infrastructure.parsing.tables import Cell, describe_rows, spanned
from infrastructure.parsing.wrapping import unwrap

_NO_CONTENT = (
    "script, style, template, noscript, noframes, iframe, object, svg, canvas, audio, video, select, textarea, rt, rp,"
    "del, s, strike, nav, [role=navigation], [role=search], [role=menu], [role=menubar]"
)
_NAVIGATION_NAME = re.compile(
    r"(?<![a-z])((top|sub|main|side)?(nav|menu)(bar|igation)?|(bread)?crumbs?|sidebar|header|footer|aside|toc"
    r"|table-?of-?contents|pagination|pager|share|skip)s?(?![a-z])"
)
_BLOCK = re.compile(
    "address|article|aside|blockquote|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption|figure|footer|form"
    "|header|hr|legend|li|main|[ou]l|p|section|summary|table|t[dhr]"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BREAK = "\0"  # the parser lets none through from the page


def read(content: bytes) -> Reading:
    page = LexborHTMLParser(decode(content))
    # Innermost first, so that no node is visited after its parent has gone.
    for node in reversed(page.css(_NO_CONTENT)):
        node.decompose()
    for node in reversed(page.css("body :is(header, footer, aside, [class], [id])")):
        if _is_navigation(node):
            node.decompose()
    page.unwrap_tags(["font", "span"])  # old editors leave them open, thousands deep
    blocks = list(_blocks(page.body)) if page.body else []
    if not blocks:
        return Reading((), ("Scripts are not run: open the page in a browser and save it from there.",))
    if (title := page.css_first("title")) and not any(block.heading_level == 1 for block in blocks):
        blocks.insert(0, Block(_line(title), 1))
    return Reading(tuple(blocks))


def _is_navigation(node: LexborNode) -> bool:
    """The name alone is not enough: a footer may give the hotline, and a card's header the question."""
    if not _NAVIGATION_NAME.search(f"{node.tag} {node.attrs.get('class')} {node.id}".lower()):
        return False
    links = [link for link in node.css("a[href]") if not re.match("mailto:|tel:", link.attrs.get("href") or "")]
    linked = sum(len(link.text(strip=True)) for link in links)
    has_content = node.css_first("h1, main, article, details") or re.search("[?？]", node.text())
    return len(links) > 1 and linked > len(node.text(strip=True)) * 0.7 and not has_content


def _blocks(parent: LexborNode) -> Iterator[Block]:
    for is_text, run in groupby(_flow(parent), lambda part: isinstance(part, str)):
        parts = list(run)
        if is_text:
            lines = (unwrap(line.strip().split("\n")) for line in "".join(map(str, parts)).split(_BREAK))
            yield from (Block(text) for part in "\n".join(lines).split("\n\n") if (text := part.strip()))
        else:
            yield from (part for part in parts if isinstance(part, Block) and part.text)


def _flow(parent: LexborNode) -> Iterator[str | Block]:
    """Running text as strings, between the blocks that end it."""
    number = _number(parent, "start") if parent.tag == "ol" else 0
    for node in parent.iter(include_text=True):
        if node.is_text_node:
            yield re.sub(r"\s*\n\s*", "\n", node.text())
        elif node.tag == "br":
            yield _BREAK
        elif node.tag in _HEADINGS:
            yield Block(_line(node), _HEADINGS.index(node.tag) + 1)
        elif node.tag == "pre":
            yield Block(node.text().strip("\n"))
        elif node.tag == "table" and (rows := _data_rows(node)):
            yield from (Block(_line(child)) for child in node.iter() if child.tag == "caption")
            cells = ([(_cell(c), _number(c, "colspan"), _number(c, "rowspan")) for c in row] for row in rows)
            yield from (Block(text) for _, text in describe_rows(spanned(list(cells))))
        elif node.tag == "li" and (item := list(_blocks(node))):
            mark = "" if item[0].heading_level else f"{number}. " if parent.tag == "ol" else "- "
            yield from (replace(item[0], text=mark + item[0].text), *item[1:])
            number += 1
        elif _BLOCK.fullmatch(node.tag or ""):
            yield from (Block(""), *_blocks(node))
        elif node.tag == "a":
            parts = list(_flow(node))
            is_text = all(isinstance(part, str) for part in parts) and node.text(strip=True)
            yield from [with_address("".join(map(str, parts)), node.attrs.get("href") or "")] if is_text else parts
        elif node.is_element_node:
            yield from _flow(node)


def _data_rows(table: LexborNode) -> list[list[LexborNode]]:
    """None of a table that only lays the page out."""
    rows = [
        [cell for cell in row.iter() if cell.tag in ("td", "th")]
        for group in table.iter()
        for row in group.iter()
        if row.tag == "tr"
    ]
    cells = [cell for row in rows for cell in row]
    holds_page = any(cell.css_first("table, h1, h2, h3") for cell in cells)
    is_data = any(cell.tag == "th" for cell in cells) or (1 < len(rows) < len(cells) and not holds_page)
    return rows if is_data and table.attrs.get("role") != "presentation" else []


def _cell(node: LexborNode) -> Cell:
    bold = node.css_first("b, strong")
    return Cell(_line(node), node.tag == "th" or bool(bold and bold.text(strip=True) == node.text(strip=True)))


def _line(node: LexborNode) -> str:
    # Without the zero-width space that site generators use as a heading's link to itself.
    return " ".join(word for block in _blocks(node) for word in block.text.replace("\u200b", "").split())


def _number(node: LexborNode, attribute: str) -> int:
    digits = re.match(r"\s*[1-9]\d{0,2}", node.attrs.get(attribute) or "")
    return int(digits[0]) if digits else 1
