import re
import unicodedata
from dataclasses import dataclass
from uuid import UUID

from domain.errors import Invalid
from domain.text import HAN, check_length

_MOST_WORDINGS = 100
_PUNCTUATION = re.compile(r"[?!,;:。、~…\"'“”‘’「」《》()]|\.(?!\w)")
_COURTESY = re.compile(
    r"^(?:(?:[你您]好|请问|hi\b|hello\b|please\b) ?)+|(?: ?(?:[吗呢啊呀吧]|谢谢|\bplease|\bthanks))+$"
)
_BESIDE_CHINESE = re.compile(f"(?<=[{HAN}]) | (?=[{HAN}])")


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
    """Case, width, spacing, courtesy and the punctuation of a sentence do not make another question. Anything
    else may: C++ and C#, 5 and -5, "opened" and "unopened"."""
    words = " ".join(_PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", question).casefold()).split())
    return _BESIDE_CHINESE.sub("", _COURTESY.sub("", words) or words) or question.strip()


@dataclass(frozen=True, slots=True)
class StoredQuestion:
    id: UUID
    question: str
    enabled: bool
