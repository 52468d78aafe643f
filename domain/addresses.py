from dataclasses import dataclass
from typing import Protocol


class AddressPolicy(Protocol):
    async def check(self, url: str, field: str) -> None:
        """Refuses a URL that a tenant may not name. Each connection is checked again when it is made."""


@dataclass(frozen=True, slots=True)
class Download:
    media_type: str
    content: bytes


class Web(Protocol):
    async def fetch(self, url: str, max_bytes: int) -> Download: ...
