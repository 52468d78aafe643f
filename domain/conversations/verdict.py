"""The policy that decides whether the model is asked, how sure a reply is, and when a person is needed."""

from collections.abc import Sequence

from domain.assistants.assistant import Assistant
from domain.conversations.answer import Mode, TransferReason
from domain.conversations.intents import Intent
from domain.knowledge.knowledge_base import KnowledgeType
from domain.knowledge.search import Hit

_TIERS = list(KnowledgeType)
_NEARLY_AS_GOOD = 0.75


def evidence_among(hits: Sequence[Hit], assistant: Assistant) -> list[Hit]:
    """In the order in which the model should trust them. Tiers order only the hits that are about as good as
    the best, so a weak script never displaces a strong product passage."""
    if not hits or hits[0].score < assistant.evidence_threshold:
        return []
    if is_sure_entry(hits[0]):
        return [hits[0]]
    floor = max(assistant.transfer_threshold, hits[0].score * _NEARLY_AS_GOOD)
    # Once one passage is relevant, its weaker neighbours are worth the model's reading too.
    worth_reading = [hit for hit in hits if hit.score >= assistant.evidence_threshold / 5]
    return sorted(worth_reading, key=lambda hit: _TIERS.index(hit.type) if hit.score >= floor else len(_TIERS))


def is_sure_entry(hit: Hit) -> bool:
    """Only for one of its own wordings. No lesser score tells "for children" from "for pregnant women"."""
    return hit.entry is not None and hit.score == 1


def follows_script(passages: Sequence[Hit], assistant: Assistant) -> bool:
    return any(hit.type is KnowledgeType.SCRIPT and hit.score > assistant.script_threshold for hit in passages[:1])


def choose_mode(intent: Intent | None, passages: Sequence[Hit], assistant: Assistant, *, off_topic: bool) -> Mode:
    if intent is Intent.PERSON or (intent and not assistant.model):
        return Mode.FIXED
    if passages and is_sure_entry(passages[0]):
        return Mode.ENTRY
    if not assistant.model:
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
