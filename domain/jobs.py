from dataclasses import dataclass
from typing import ClassVar, Protocol


@dataclass(frozen=True)
class Job:
    """Work to do after a commit. It carries ids only, and may run twice or overlap itself."""

    name: ClassVar[str]  # stored with waiting jobs, so it never changes
    queue: ClassVar[str]

    tenant_id: str


class Jobs(Protocol):
    async def enqueue(self, job: Job) -> None: ...

    async def enqueue_once(self, job: Job, after_seconds: float = 0) -> None:
        """Unless the same job is already waiting to run by then."""
