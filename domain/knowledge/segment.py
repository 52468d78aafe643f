from dataclasses import dataclass
from pathlib import PurePath
from uuid import UUID

from domain.knowledge.entry import QaEntry
from domain.knowledge.sentences import sentences_of


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    is_title: bool = False  # it speaks for all the segment's sentences
    is_wording: bool = False  # of an entry's question, which must be found when it is asked word for word


@dataclass(frozen=True, slots=True)
class Segment:
    content: str
    headings: tuple[str, ...] = ()  # outermost first
    page: int | None = None  # where it begins
    entry: QaEntry | None = None

    @classmethod
    def of(cls, entry: QaEntry) -> "Segment":
        return cls(f"{entry.question}\n{entry.answer}", entry=entry)

    def sentences(self, document_name: str) -> list[Sentence]:
        """What is indexed. "30 days" answers nothing until one knows which file and heading it stands under."""
        if self.entry:
            return [
                Sentence(self.entry.question, is_title=True, is_wording=True),
                *(Sentence(wording, is_wording=True) for wording in self.entry.similar),
                *map(Sentence, _stripped_sentences(self.entry.answer)),
            ]
        context = (PurePath(document_name).stem, *self.headings)
        above = " ".join(line for line in context if line not in self.content).strip()
        titles = {above, *context, self.content.partition("\n")[0].strip()}
        return [Sentence(text, text in titles) for text in (above, *_stripped_sentences(self.content)) if text]


def _stripped_sentences(text: str) -> list[str]:
    return [stripped for sentence in sentences_of(text) if (stripped := sentence.strip())]


@dataclass(frozen=True, slots=True)
class Segmented:
    segments: list[Segment]
    terms: list[bytes]  # for each segment, in the keyword index's own packing
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class StoredSegment:
    id: UUID
    key: int  # what the indexes know it by; an edit gives it a new one, so that no index can be stale
    kb_id: UUID
    document_id: UUID
    position: int
    enabled: bool
    content: str
    headings: tuple[str, ...]
    page: int | None
    entry: QaEntry | None

    @property
    def segment(self) -> Segment:
        return Segment(self.content, self.headings, self.page, self.entry)
