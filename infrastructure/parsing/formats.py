"""The file formats that can become knowledge, and what holds for the reading of all of them."""

from dataclasses import replace
from pkgutil import resolve_name

from domain.knowledge.reading import Reading, Unreadable
from domain.text import storable

# Named rather than imported, so that a process loads only the library it needs.
_READERS = {
    "pdf": "pdf:read",
    "docx": "word:read_docx",
    "doc": "word:read_doc",
    "xlsx": "excel:read",
    "txt": "plain:read",
    "md": "markdown:read",
}
FORMATS: tuple[str, ...] = tuple(_READERS)


def read(name: str, content: bytes) -> Reading:
    extension = name.rpartition(".")[2].lower()
    if extension not in _READERS:
        raise Unreadable(f"This type of file cannot be read. Save it as one of: {', '.join(FORMATS)}.")
    if not content:
        raise Unreadable("The file is empty (0 bytes). Check it and upload it again.", "empty_file")
    reader = resolve_name(f"{__package__}.{_READERS[extension]}")
    try:
        reading: Reading = reader(content)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        # The libraries meet a broken file with anything from KeyError to zlib.error.
        raise Unreadable(
            f"The file is damaged, incomplete or not really a .{extension} file. "
            f"Open it, save a new copy as .{extension} and upload that."
        ) from error
    blocks = tuple(
        block if text == block.text else replace(block, text=text)
        for block in reading.blocks
        if (text := storable(block.text).strip())
    )
    warnings = tuple(map(storable, reading.warnings))
    if not blocks:
        advice = " ".join(warnings) or "Pictures are not read; upload a version that has text."
        raise Unreadable(f"The file has no text to read. {advice}", "empty_file")
    return Reading(blocks, warnings)
