from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Condition(StrEnum):
    OK = "ok"
    DEGRADED = "degraded"
    DOWN = "down"


@dataclass(frozen=True, slots=True)
class Check:
    status: Condition
    message: str | None = None  # anyone may read it, so it holds no address, path or key


class Checked(Protocol):
    async def check(self) -> Check: ...
