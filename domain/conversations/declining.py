NO_ANSWER = "[NO_ANSWER]"


class DeclineFilter:
    """Notices the mark with which the model says that it cannot answer, and keeps it from the customer."""

    def __init__(self) -> None:
        self.declined = False
        self._held = ""

    def feed(self, piece: str) -> str:
        if self.declined:
            return ""
        text, mark, _ = (self._held + piece).partition(NO_ANSWER)
        self.declined, self._held = bool(mark), ""
        start = text.rfind(NO_ANSWER[0])
        if not mark and start >= 0 and NO_ANSWER.startswith(text[start:]):
            text, self._held = text[:start], text[start:]
        return text

    def finish(self) -> str:
        return self._held
