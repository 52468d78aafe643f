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
    name = "embed_document"
    queue = "embedding"

    document_id: UUID


@dataclass(frozen=True)
class CatchUp(Job):
    """Queues whatever lacks vectors of the tenant's present model."""

    name = "catch_up"
    queue = "upkeep"


@dataclass(frozen=True)
class PruneVectors(Job):
    name = "prune_vectors"
    queue = "upkeep"


@dataclass(frozen=True)
class DropGeneration(Job):
    name = "drop_generation"
    queue = "upkeep"

    generation_id: UUID
