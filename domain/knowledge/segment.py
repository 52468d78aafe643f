from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True, slots=True)
class Segment:
    content: str
    headings: tuple[str, ...] = ()  # outermost first
    page: int | None = None  # where it begins

    def in_context(self, document_name: str) -> str:
        """What is indexed: "30 days" answers nothing until one knows which product and policy it is under."""
        context = [PurePath(document_name).stem, *self.headings]
        return "\n".join([*(line for line in context if line not in self.content), self.content])


@dataclass(frozen=True, slots=True)
class Segmented:
    segments: list[Segment]
    terms: list[bytes]  # for each segment, in the keyword index's own packing
    warnings: tuple[str, ...]
