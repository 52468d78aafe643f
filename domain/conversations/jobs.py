from dataclasses import dataclass

from domain.jobs import Job


@dataclass(frozen=True)
class SummariseSession(Job):
    name = "summarise_session"
    queue = "upkeep"

    session_id: str
