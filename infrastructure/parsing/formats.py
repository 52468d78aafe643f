"""The file formats that can become knowledge, and what holds for the reading of all of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import entry_points
from pkgutil import resolve_name

from domain.knowledge.reading import Reading, Unreadable
from domain.text import storable
from infrastructure.parsing import ocr_extra

# Named rather than imported, so that a process loads only the library it needs.
_BUILT_IN = {
    "pdf": "pdf:read",
    "docx": "word:read_docx",
    "doc": "word:read_doc",
    "xlsx": "excel:read",
    "xls": "excel_97:read",
    "csv": "delimited:read",
    "pptx": "slides:read",
    "html": "web_page:read",
    "htm": "web_page:read",
    "txt": "plain:read",
    "md": "markdown:read",
}
_PICTURES = dict.fromkeys(("png", "jpg", "jpeg"), "picture:read")


def extension_of(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _readers() -> dict[str, str]:
    own = _BUILT_IN | (_PICTURES if ocr_extra.is_installed() else {})
    registered = {extension_of(e.name): f"{e.module}:{e.attr}" for e in entry_points(group="casewright.parsers")}
    return {extension: f"{__package__}.{reader}" for extension, reader in own.items()} | registered


_READERS = _readers()
FORMATS: tuple[str, ...] = tuple(_READERS)


@contextmanager
def refusing_damage(extension: str, content: bytes) -> Iterator[None]:
    if not content:
        raise Unreadable("The file is empty (0 bytes). Check it and upload it again.", "empty_file")
    try:
        yield
    except (Unreadable, MemoryError, ImportError):
        raise
    except Exception as error:
        # The libraries meet a broken file with anything from KeyError to zlib.error.
        raise Unreadable(
            f"The file is damaged, incomplete or not really a .{extension} file. "
            f"Open it, save a new copy as .{extension} and upload that."
        ) from error


def advice_for(name: str) -> str:
    return ocr_extra.HOW_TO_INSTALL if extension_of(name) in _PICTURES.keys() - _READERS.keys() else ""


def read(name: str, content: bytes) -> Reading:
    extension = extension_of(name)
    if extension not in _READERS:
        refusal = f"This type of file cannot be read. Save it as one of: {', '.join(FORMATS)}. {advice_for(name)}"
        raise Unreadable(refusal.strip())
    reader = resolve_name(_READERS[extension])
    with refusing_damage(extension, content):
        reading: Reading = reader(content)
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
