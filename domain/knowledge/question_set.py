from collections.abc import Sequence
from dataclasses import dataclass

from domain.knowledge.measures import Attempt
from domain.text import Language, language_of


@dataclass(frozen=True, slots=True)
class SetPassage:
    id: str
    text: str
    title: str = ""
    tenant: str = ""

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.text}".strip()


@dataclass(frozen=True, slots=True)
class SetQuestion:
    text: str
    relevant: frozenset[str]  # none for a question that the passages do not answer
    tenant: str = ""

    def attempt(self, found: Sequence[set[str]], confidence: float) -> Attempt:
        return Attempt(bool(self.relevant), tuple(bool(ids & self.relevant) for ids in found), confidence)


@dataclass(frozen=True, slots=True)
class QuestionSet:
    name: str
    passages: list[SetPassage]
    questions: list[SetQuestion]

    @property
    def language(self) -> Language:
        return language_of(" ".join(question.text for question in self.questions))

    def by_tenant(self) -> list["QuestionSet"]:
        """A question is searched for only among its own tenant's passages."""
        return [
            QuestionSet(
                self.name,
                [passage for passage in self.passages if passage.tenant == tenant],
                [question for question in self.questions if question.tenant == tenant],
            )
            for tenant in sorted({question.tenant for question in self.questions})
        ]
