from dataclasses import dataclass

from domain.errors import Invalid
from domain.text import bare_words, check_length

_MOST_WORDINGS = 100


@dataclass(frozen=True, slots=True)
class QaEntry:
    question: str
    answer: str
    similar: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_length("question", self.question, 500)
        check_length("answer", self.answer, 4000)
        if len(self.similar) > _MOST_WORDINGS:
            raise Invalid(f"similar may have {_MOST_WORDINGS} wordings at most.", field="similar")
        for wording in self.similar:
            check_length("similar", wording, 500)

    def is_asked_by(self, question: str) -> bool:
        return identity_of(question) in map(identity_of, (self.question, *self.similar))


def identity_of(question: str) -> str:
    """Case, width, spacing and punctuation do not make another question."""
    return bare_words(question) or question.strip()
