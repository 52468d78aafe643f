import json
from collections.abc import Sequence

from domain.errors import Invalid
from domain.knowledge.cutting import cut
from domain.knowledge.reading import Block
from domain.knowledge.segment import Segment
from domain.models.chat import Utterance
from domain.text import Language, language_of

_LABELS: dict[Language, dict[str, str]] = {
    "zh": {"user": "客户：", "assistant": "客服："},
    "en": {"user": "Customer: ", "assistant": "Support: "},
}


def transcript_file(messages: Sequence[Utterance]) -> bytes:
    said = [[message.role, message.content.strip()] for message in messages if message.content.strip()]
    if not said:
        raise Invalid("messages must hold something that was said.", field="messages")
    return json.dumps(said, ensure_ascii=False).encode()


def cut_by_turn(file: bytes, size: int, overlap: int) -> list[Segment]:
    """A turn is what the customer said and what they were told. The parts of a long one keep its question."""
    messages = [Utterance(*message) for message in json.loads(file)]
    labels = _LABELS[language_of("".join(message.content for message in messages))]
    turns: list[list[Utterance]] = []
    for message in messages:
        if not turns or (message.role == "user" and turns[-1][-1].role != "user"):
            turns.append([])
        turns[-1].append(message)
    return [
        Segment(segment.content, (turn[0].content[:200],))
        for turn in turns
        for segment in cut([Block(labels[message.role] + message.content) for message in turn], size, overlap)
    ]
