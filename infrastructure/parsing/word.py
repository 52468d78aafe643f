from domain.knowledge.reading import Block, Reading
from infrastructure.parsing.office import open_package
from infrastructure.parsing.office_content import Element, blocks_of, sections_of


def read_docx(content: bytes) -> Reading:
    open_package(content).close()
    return _read(sections_of(content, "docx"))


def read_doc(content: bytes) -> Reading:
    return _read(sections_of(content, "doc"))


def _read(sections: list[Element]) -> Reading:
    # Page headers and footers go first, where they fall under no heading.
    margins = dict.fromkeys(
        Block(block.text)
        for section in sections
        for name, part in section.items()
        if name.endswith(("header", "footer")) and part
        for block in blocks_of(part["content"])
        if any(map(str.isalpha, block.text))
    )
    return Reading((*margins, *(block for section in sections for block in blocks_of(section["elements"]))))
