import re

from domain.models.chat import Retracted

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile(f"({_OPEN}|{_CLOSE})")


class ReasoningFilter:
    """Drops what stands between `<think>` and `</think>`, however the stream splits it.

    Some chat templates write the opening tag themselves. Told so, the filter begins inside reasoning;
    otherwise it learns of it at the closing tag, and can only retract what it let through.
    """

    def __init__(self, begins_inside: bool = False) -> None:
        self._inside = begins_inside
        self._held = ""
        self.has_spoken = False

    def feed(self, piece: str) -> list[str | Retracted]:
        if self.has_spoken and not (self._inside or self._held or "<" in piece):
            return [piece]
        text, self._held = self._held + piece, ""
        start = text.rfind("<")
        if start >= 0 and any(tag != text[start:] and tag.startswith(text[start:]) for tag in (_OPEN, _CLOSE)):
            text, self._held = text[:start], text[start:]
        shown: list[str | Retracted] = []
        for part in _TAG.split(text):
            if part == _CLOSE and self.has_spoken and not self._inside:
                shown.append(Retracted())
                self.has_spoken = False
            if part in (_OPEN, _CLOSE):
                self._inside = part == _OPEN
            elif not self._inside and (part := part if self.has_spoken else part.lstrip()):
                shown.append(part)
                self.has_spoken = True
        return shown

    def finish(self) -> list[str]:
        rest = [self._held] if self._held and not self._inside else []
        self.has_spoken = self.has_spoken or bool(rest)
        return rest
