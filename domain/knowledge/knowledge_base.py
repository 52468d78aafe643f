from dataclasses import dataclass
from enum import StrEnum

from domain.catalogue import Entry
from domain.errors import Invalid
from domain.text import check_length


class KnowledgeType(StrEnum):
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

    def __post_init__(self) -> None:
        check_length("name", self.name, 200)
        check_length("description", self.description, 2000, least=0)
        _check_range("priority", self.priority, -1_000_000, 1_000_000)
        _check_range("chunkSize", self.chunk_size, 100, 4000)
        _check_range("chunkOverlap", self.chunk_overlap, 0, self.chunk_size // 2)


def _check_range(field: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise Invalid(f"{field} must be between {least} and {most}.", field=field)
