from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, TypeVar
from uuid import UUID

from domain.paging import Page, Paging


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Something that admins create, edit and delete. Subclasses check themselves in `__post_init__`."""

    id: UUID
    version: int = 1
    created_at: datetime


E = TypeVar("E", bound=Entry)


class Entries(Protocol[E]):
    async def add(self, entry: E) -> None: ...

    async def get(self, id: UUID, *, lock: bool = False) -> E: ...

    async def page(self, paging: Paging, **equal: object) -> Page[E]:
        """Oldest first. A filter whose value is None is left out."""

    async def save(self, entry: E) -> None: ...

    async def remove(self, id: UUID) -> None: ...
