from dataclasses import dataclass, field
from enum import StrEnum

from domain.catalogue import Entry
from domain.errors import Invalid
from domain.text import check_length


class KnowledgeType(StrEnum):
    """In the order of their tiers."""

    SCRIPT = "script"
    FAQ = "faq"
    PRODUCT = "product"
    POLICY = "policy"
    GENERAL = "general"


class Audience(StrEnum):
    PUBLIC = "public"
    STAFF = "staff"

    @property
    def may_read(self) -> tuple["Audience", ...]:
        return tuple(Audience) if self is Audience.STAFF else (Audience.PUBLIC,)


@dataclass(frozen=True, slots=True, kw_only=True)
class OutsideSource:
    """Knowledge that another system keeps and searches."""

    kind: str = "http"
    url: str
    knowledge_id: str = ""
    api_key: str | None = field(default=None, repr=False)
    trust_scores: bool = False  # most systems send a cosine, which is no probability


@dataclass(frozen=True, kw_only=True)
class KnowledgeBase(Entry):
    name: str
    type: KnowledgeType
    audience: Audience = Audience.PUBLIC
    description: str = ""
    priority: int = 0
    enabled: bool = True
    chunk_size: int = 500
    chunk_overlap: int = 50
    source: OutsideSource | None = None

    def __post_init__(self) -> None:
        check_length("name", self.name, 200)
        check_length("description", self.description, 2000, least=0)
        _check_range("priority", self.priority, -1_000_000, 1_000_000)
        _check_range("chunkSize", self.chunk_size, 100, 4000)
        _check_range("chunkOverlap", self.chunk_overlap, 0, self.chunk_size // 2)

    def check_keeps_documents(self) -> None:
        if self.source:
            raise Invalid("This knowledge base is kept by another system. Add to it there.", field="kbId")


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise Invalid(f"{name} must be between {least} and {most}.", field=name)
