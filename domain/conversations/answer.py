from dataclasses import dataclass, field
from enum import StrEnum

from domain.knowledge.search import Hit
from domain.models.chat import Usage


class Mode(StrEnum):
    GENERATED = "generated"  # written by the chat model
    QUOTED = "quoted"  # the best passage, word for word, as no chat model is configured
    ENTRY = "entry"  # the answer of a question-and-answer entry, as written
    FALLBACK = "fallback"  # "I do not know"
    FIXED = "fixed"  # a built-in reply to a greeting, to thanks or to a request for a person


class TransferReason(StrEnum):
    NO_EVIDENCE = "no_evidence"
    LOW_CONFIDENCE = "low_confidence"
    CUSTOMER_REQUEST = "customer_request"


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    reply: str
    mode: Mode
    confidence: float
    transfer_reason: TransferReason | None = None
    sources: list[Hit] = field(default_factory=list)
    retrieval: tuple[str, ...] = ()
    unavailable: tuple[str, ...] = ()
    model: str | None = None
    usage: Usage | None = None
    cut_short: bool = False
