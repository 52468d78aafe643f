"""The policy that decides whether the model is asked, how sure a reply is, and when a person is needed."""

from collections.abc import Sequence

from domain.conversations.answer import Mode, TransferReason
from domain.conversations.intents import Intent
from domain.knowledge.search import Hit


def evidence_among(hits: Sequence[Hit], threshold: float) -> list[Hit]:
    """Once one passage is relevant, its weaker neighbours are worth the model's reading too."""
    if not hits or hits[0].score < threshold:
        return []
    return [hit for hit in hits if hit.score >= threshold / 3]


def choose_mode(intent: Intent | None, passages: Sequence[Hit], *, has_model: bool, off_topic: bool) -> Mode:
    if intent is Intent.PERSON or (intent and not has_model):
        return Mode.FIXED
    if not has_model:
        return Mode.QUOTED if passages else Mode.FALLBACK
    # A model that is never asked cannot make anything up.
    return Mode.FALLBACK if off_topic else Mode.GENERATED


def judge(
    intent: Intent | None, mode: Mode, best_score: float, has_passages: bool, threshold: float
) -> tuple[float, TransferReason | None]:
    if intent is Intent.PERSON:
        return 1.0, TransferReason.CUSTOMER_REQUEST
    if intent:
        return 1.0, None
    if mode is Mode.FALLBACK:
        # The model may have read a passage that scored well, and found no answer in it.
        return min(best_score, threshold / 2), TransferReason.NO_EVIDENCE
    if not has_passages:
        return best_score, TransferReason.NO_EVIDENCE
    return best_score, TransferReason.LOW_CONFIDENCE if best_score < threshold else None
