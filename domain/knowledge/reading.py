from dataclasses import dataclass

from domain.errors import Invalid


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, a paragraph, a list item or a table row that makes sense by itself."""

    text: str
    heading_level: int = 0  # 1 is the outermost heading; 0 is not a heading
    page: int | None = None  # from 1, in formats that have pages


@dataclass(frozen=True, slots=True)
class Reading:
    blocks: tuple[Block, ...]
    warnings: tuple[str, ...] = ()  # what was left unread, in words for whoever uploaded the file


class Unreadable(Invalid):
    """Its code is one of damaged_file, encrypted, no_text_layer, empty_file and too_complex."""

    code = "damaged_file"
