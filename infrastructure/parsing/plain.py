import re

import chardet

from domain.knowledge.reading import Block, Reading, Unreadable

_BLOCK_END = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*•] |\d+[.)] |\d+、))")


def decode(content: bytes) -> str:
    found = chardet.detect(content, max_bytes=len(content), prefer_superset=True, no_match_encoding=None)
    if found["encoding"] is None:
        raise Unreadable("The file holds binary data, not text. Give it its real extension, or save it as UTF-8 text.")
    return "\n".join(content.decode(found["encoding"]).splitlines())


def read(content: bytes) -> Reading:
    text = "\n".join(line.rstrip() for line in decode(content).split("\n"))
    return Reading(tuple(map(Block, _BLOCK_END.split(text))))
