from dataclasses import dataclass

from domain.models.chat import ChatModel


@dataclass(frozen=True, slots=True, kw_only=True)
class Assistant:
    """The configuration that one turn runs under, from its first step to its last."""

    model: ChatModel | None
    top_k: int
    evidence_threshold: float  # when the best passage is below it, there is nothing to answer from
    transfer_threshold: float
    history_tokens: int
    reply_tokens: int
    max_message_characters: int

    @property
    def summary_tokens(self) -> int:
        return self.history_tokens // 4
