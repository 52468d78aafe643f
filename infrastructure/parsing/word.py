from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from office_oxide import Document, OfficeOxideError

from domain.knowledge.reading import Block, Reading, Unreadable
from infrastructure.parsing.encryption import password_protected
from infrastructure.parsing.office import open_package
from infrastructure.parsing.tables import Cell, Row, describe_rows

Element = dict[str, Any]


def read_docx(content: bytes) -> Reading:
    open_package(content).close()
    return _read(Document.from_bytes(content, "docx"))


def read_doc(content: bytes) -> Reading:
    try:
        document = Document.from_bytes(content, "doc")
    except OfficeOxideError as error:
        if "encrypted" in str(error):
            raise password_protected() from error
        raise
    if document.format != "doc":
        raise Unreadable(f"This is a .{document.format} file named .doc. Give it its real extension.")
    return _read(document)


def _read(document: Document) -> Reading:
    sections = document.to_ir()["sections"]
    # Page headers and footers go first, where they fall under no heading.
    margins = dict.fromkeys(
        Block(block.text)
        for section in sections
        for name, part in section.items()
        if name.endswith(("header", "footer")) and part
        for block in _blocks(part["content"])
        if any(map(str.isalpha, block.text))
    )
    return Reading((*margins, *(block for section in sections for block in _blocks(section["elements"]))))


def _blocks(elements: Iterable[Element]) -> Iterator[Block]:
    for element in elements:
        match element["type"]:
            case "paragraph" | "heading":
                runs = ("\n" if r["type"] == "line_break" else r.get("text", "") for r in element["content"])
                if text := "".join(runs).strip():
                    yield Block(text, element.get("level", 0))
            case "list":
                yield from _items(element)
            case "table":
                yield from (Block(text) for _, text in describe_rows(_rows(element)))
            case "code_block":
                yield Block(element["content"])
            case _:
                yield from _blocks(element.get("content") or ())


def _items(listing: Element) -> Iterator[Block]:
    for number, item in enumerate(listing["items"], listing.get("start_number") or 1):
        if text := "\n".join(block.text for block in _blocks(item["content"])):
            yield Block(f"{number}. {text}" if listing.get("ordered") else f"- {text}")
        if item.get("nested"):
            yield from _items(item["nested"])


def _rows(table: Element) -> list[Row]:
    grid: defaultdict[int, Row] = defaultdict(dict)
    for top, row in enumerate(table["rows"]):
        left = 0
        for source in row["cells"]:
            while left in grid[top]:
                left += 1
            text = " ".join(word for block in _blocks(source["content"]) for word in block.text.split())
            runs = [run for part in source["content"] if part["type"] == "paragraph" for run in part["content"]]
            bold = bool(runs) and all(run.get("bold") for run in runs if run.get("text", "").strip())
            cell = Cell(text, bold or bool(row.get("is_header")))
            for covered in range(top, top + source["row_span"]):
                grid[covered] |= dict.fromkeys(range(left, left + source["col_span"]), cell)
    return [{at: cell for at, cell in sorted(grid[top].items()) if cell.text} for top in sorted(grid)]
