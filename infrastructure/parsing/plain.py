import re

import chardet

from domain.knowledge.reading import Block, Reading, Unreadable

_BLOCK_END = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*•] |\d+[.)] |\d+、))")
# All but the start of a run of ASCII, in pairs so that UTF-16 stays aligned.
_PLAIN_RUN = re.compile(rb"(?<=[\t\n\r -~]{12})(?:[\t\n\r -~]{2})++")
# One code page for the Latin alphabet: given its look-alikes too, chardet reads £5 as Ł5.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"),
)


def decode(content: bytes) -> str:
    # chardet weighs every byte, so pages of English would outvote a line of Chinese.
    telling = content if content.isascii() else _PLAIN_RUN.sub(b"", content)
    found = chardet.detect(
        telling,
        include_encodings=_ENCODINGS,
        max_bytes=len(telling),
        prefer_superset=True,
        no_match_encoding=None,
    )
    if found["encoding"] is None:
        raise Unreadable("The file holds binary data, not text. Give it its real extension, or save it as UTF-8 text.")
    return "\n".join(content.decode(found["encoding"]).splitlines())


def with_address(text: str, address: str) -> str:
    """A link as plain text. Only a full address is of use to a customer."""
    return f"{text} ({address})" if address.startswith("http") and address != text.strip() else text


def read(content: bytes) -> Reading:
    text = "\n".join(line.rstrip() for line in decode(content).split("\n"))
    return Reading(tuple(map(Block, _BLOCK_END.split(text))))
