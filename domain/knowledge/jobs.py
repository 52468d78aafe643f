from dataclasses import dataclass
from uuid import UUID

from domain.jobs import Job


@dataclass(frozen=True)
class ReadDocument(Job):
    name = "read_document"
    queue = "reading"

    document_id: UUID
    run: int


@dataclass(frozen=True)
class EmbedDocument(Job):
    """Only a process that has the embedding model takes from this queue, so the job waits for one."""

    name = "embed_document"
    queue = "embedding"

    document_id: UUID
    run: int
