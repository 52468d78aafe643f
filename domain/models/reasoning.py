_OPEN, _CLOSE = "<think>", "</think>"


class ReasoningFilter:
    """Drops the `<think>` block that reasoning models put before a reply, however the stream splits it."""

    def __init__(self) -> None:
        self._held = ""
        self._replying = False

    def feed(self, piece: str) -> str:
        if self._replying:
            return piece
        self._held = (self._held + piece).lstrip()
        if self._held.startswith(_OPEN):
            _, closed, after = self._held.partition(_CLOSE)
            if not closed:
                self._held = _OPEN + self._held[len(_OPEN) :][-len(_CLOSE) :]
                return ""
            self._held = ""
            return self.feed(after)
        if _OPEN.startswith(self._held):
            return ""
        self._replying = True
        text, self._held = self._held, ""
        return text

    def finish(self) -> str:
        return "" if self._held.startswith(_OPEN) else self._held


def without_reasoning(text: str) -> str:
    reasoning = ReasoningFilter()
    return (reasoning.feed(text) + reasoning.finish()).strip()
