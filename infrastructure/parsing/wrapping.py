import re
from collections.abc import Iterable

from domain.text import HAN

_WIDE = f"[{HAN}\u3000-\u30ff\uff00-\uffef]"
_SEAMLESS = re.compile(rf"(?<={_WIDE})\n|\n(?={_WIDE})|(?<=\w[-\xad])\n")


def unwrap(lines: Iterable[str]) -> str:
    """Chinese wraps anywhere, and English after a hyphen, so neither gets a space at the seam."""
    text = "\n".join(" ".join(line.split()) for line in lines)
    return _SEAMLESS.sub("", text).replace("\n", " ")
