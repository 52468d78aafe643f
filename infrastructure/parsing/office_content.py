"""Paragraphs, lists and tables as office-oxide gives them for Word and PowerPoint files."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from office_oxide import Document, OfficeOxideError

from domain.knowledge.reading import Block, Unreadable
from infrastructure.parsing.encryption import password_protected
from infrastructure.parsing.tables import Cell, describe_rows, spanned

Element = dict[str, Any]


def sections_of(content: bytes, extension: Literal["docx", "doc", "pptx"]) -> list[Element]:
    try:
        document = Document.from_bytes(content, extension)
    except OfficeOxideError as error:
        if "encrypted" in str(error):
            raise password_protected() from error
        raise
    if document.format != extension:
        raise Unreadable(f"This is a .{document.format} file named .{extension}. Give it its real extension.")
    return list(document.to_ir()["sections"])


def blocks_of(elements: Iterable[Element]) -> Iterator[Block]:
    for element in elements:
        match element["type"]:
            case "paragraph" | "heading":
                runs = ("\n" if r["type"] == "line_break" else r.get("text", "") for r in element["content"])
                if text := "".join(runs).strip():
                    yield Block(text, element.get("level", 0))
            case "list":
                yield from _items(element)
            case "table":
                rows = [
                    [(_cell(c, row), c["col_span"], c["row_span"]) for c in row["cells"]] for row in element["rows"]
                ]
                yield from (Block(text) for _, text in describe_rows(spanned(rows)))
            case "code_block":
                yield Block(element["content"])
            case _:
                yield from blocks_of(element.get("content") or ())


def _items(listing: Element) -> Iterator[Block]:
    for number, item in enumerate(listing["items"], listing.get("start_number") or 1):
        if text := "\n".join(block.text for block in blocks_of(item["content"])):
            yield Block(f"{number}. {text}" if listing.get("ordered") else f"- {text}")
        if item.get("nested"):
            yield from _items(item["nested"])


def _cell(source: Element, row: Element) -> Cell:
    text = " ".join(word for block in blocks_of(source["content"]) for word in block.text.split())
    runs = [run for part in source["content"] if part["type"] == "paragraph" for run in part["content"]]
    bold = bool(runs) and all(run.get("bold") for run in runs if run.get("text", "").strip())
    return Cell(text, bold or bool(row.get("is_header")))
