from dataclasses import dataclass

from domain.errors import Invalid
from domain.models.chat import Utterance
from domain.text import check_length

MAX_HISTORY = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    session_id: str
    text: str
    channel_type: str
    customer_id: str | None = None
    history: tuple[Utterance, ...] = ()
    idempotency_key: str | None = None

    def check(self, max_characters: int) -> None:
        check_length("currentMessage", self.text, max_characters)
        check_length("channelType", self.channel_type, 64)
        check_length("sessionId", self.session_id, 200)
        # The id has to work as one part of a URL's path.
        if "/" in self.session_id or not self.session_id.isprintable() or not self.session_id.strip("."):
            raise Invalid("sessionId must be printable, with no slash and not only dots.", field="sessionId")
        if self.customer_id is not None:
            check_length("metadata.customerId", self.customer_id, 200)
        if self.idempotency_key is not None:
            check_length("Idempotency-Key", self.idempotency_key, 255)
        if len(self.history) > MAX_HISTORY:
            message = f"history has {len(self.history)} messages; the limit is {MAX_HISTORY}."
            raise Invalid(message, field="history", limit=MAX_HISTORY)
