import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str) -> str:
    """A document, or a file's name, must not get to move the cursor or retitle the window."""
    return _CONTROL.sub("", text)
