from dataclasses import replace

from domain.knowledge.reading import Block, Reading
from infrastructure.parsing.office import open_package
from infrastructure.parsing.office_content import blocks_of, sections_of
from infrastructure.parsing.page_ranges import page_ranges


def read(content: bytes) -> Reading:
    open_package(content).close()
    blocks: list[Block] = []
    hidden: list[int] = []
    textless: list[int] = []
    for number, slide in enumerate(sections_of(content, "pptx"), 1):
        if slide.get("hidden"):
            hidden.append(number)
            continue
        elements = [part for part in slide["elements"] if part.get("placeholder_role") not in ("dt", "sldNum")]
        # The title goes first wherever it is placed, so that the whole slide falls under it.
        found = sorted(blocks_of(elements), key=lambda block: not block.heading_level)
        blocks += (replace(block, heading_level=min(block.heading_level, 1), page=number) for block in found)
        if elements and not found:
            textless.append(number)
    left_out = {"Hidden slides were left out": hidden, "Slides that hold only pictures were not read": textless}
    return Reading(tuple(blocks), tuple(f"{why}: {page_ranges(which)}." for why, which in left_out.items() if which))
