"""What a turn remembers. The rules are spelled out in docs/answering.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from domain.conversations.message import MessageStatus, Round
from domain.models.chat import Utterance
from domain.models.tokens import clip_to_tokens, estimate_tokens


@dataclass(frozen=True, slots=True)
class Memory:
    summary: str = ""
    messages: tuple[Utterance, ...] = ()

    @classmethod
    def of(cls, summary: str, rounds: Sequence[Round]) -> "Memory":
        finished = [round for round in rounds if round.reply.status is MessageStatus.SUCCESS]
        said = (message for round in finished for message in (round.question, round.reply))
        return cls(summary, tuple(Utterance(message.role, message.content) for message in said))

    def __bool__(self) -> bool:
        return bool(self.summary or self.messages)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.summary) + sum(_cost(message) for message in self.messages)

    def merged_with(self, callers: Sequence[Utterance], current: str) -> "Memory":
        theirs = [message for message in callers if message.content.strip()]
        if theirs and _identity(theirs[-1]) == _identity(Utterance("user", current)):
            theirs.pop()
        stored = self.messages
        # Aligned from the newest end: a repeated "OK" belongs with its latest copy.
        alignment = SequenceMatcher(
            None, [_identity(m) for m in reversed(stored)], [_identity(m) for m in reversed(theirs)], False
        )
        merged: list[Utterance] = []
        for kind, stored_from, stored_to, their_from, their_to in reversed(alignment.get_opcodes()):
            if kind != "equal":
                merged += theirs[len(theirs) - their_to : len(theirs) - their_from]
            merged += stored[len(stored) - stored_to : len(stored) - stored_from]
        return Memory(self.summary, tuple(merged))

    def within(self, budget: int) -> "Memory":
        summary = clip_to_tokens(self.summary, budget // 4)
        room = budget - estimate_tokens(summary)
        kept: list[Utterance] = []
        for message in reversed(self.messages):
            # One very long reply must not push out the question that it answered.
            clipped = Utterance(message.role, clip_to_tokens(message.content, budget // 3))
            if (room := room - _cost(clipped)) < 0:
                break
            kept.append(clipped)
        return Memory(summary, tuple(reversed(kept)))


def needs_summary(memory: Memory, budget: int) -> bool:
    """Early, so that the summary is ready before anything falls out of the budget."""
    return len(memory.messages) > 2 and memory.tokens > budget * 3 // 4


def rounds_to_summarise(rounds: Sequence[Round], budget: int) -> Sequence[Round]:
    """The oldest ones, a budget's worth at most, leaving the newest quarter of the budget word for word."""
    costs = [Memory.of("", [round]).tokens for round in rounds]
    taken = 0
    while (
        taken < len(rounds) - 1
        and rounds[taken].reply.status is not MessageStatus.SENDING
        and sum(costs[taken:]) > budget // 4
        and sum(costs[:taken]) < budget
    ):
        taken += 1
    return rounds[:taken]


def _identity(message: Utterance) -> tuple[str, str]:
    return message.role, " ".join(message.content.split())


def _cost(message: Utterance) -> int:
    return estimate_tokens(message.content) + 4  # chat templates spend about four on each message
