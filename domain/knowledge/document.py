from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from domain.errors import CasewrightError, Conflict, Invalid


class Stage(StrEnum):
    WAITING = "waiting"
    READING = "reading"
    READ = "read"  # searchable by keyword; vectors follow
    FAILED = "failed"


class IndexStatus(StrEnum):
    PENDING = "pending"
    PROCESSING = "processing"
    COMPLETED = "completed"
    FAILED = "failed"


class DocumentKind(StrEnum):
    FILE = "file"
    PAGE = "page"
    TRANSCRIPT = "transcript"
    ENTRIES = "entries"  # holds a knowledge base's question-and-answer entries, and has no file


@dataclass(slots=True, kw_only=True)
class Document:
    id: UUID
    job_id: UUID
    kb_id: UUID
    name: str
    size: int
    digest: bytes
    created_at: datetime
    kind: DocumentKind = DocumentKind.FILE
    origins: list[str] = field(default_factory=list)  # the places that have this content
    customer_id: str | None = None
    replaces: UUID | None = None  # it is hidden from search until that document has gone
    stage: Stage = Stage.WAITING
    run: int = 1  # a job of an earlier run finds another number here, and writes nothing
    error: str | None = None
    error_code: str | None = None
    warnings: list[str] = field(default_factory=list)
    edited: bool = False
    segment_count: int = 0
    generation_id: UUID | None = None  # the one that vector_count speaks of
    vector_count: int = 0

    def awaits_reading(self, run: int) -> bool:
        return run == self.run and self.stage in (Stage.WAITING, Stage.READING)

    def check_rereadable(self, discard_edits: bool) -> None:
        if self.kind is DocumentKind.ENTRIES:
            raise Invalid("This document holds question-and-answer entries. Change them under /admin/kb/entries.")
        if self.edited and not discard_edits:
            raise Conflict(
                "Segments of this document were edited or disabled, and that would be lost. Send discardEdits=true.",
                "has_edits",
                field="discardEdits",
            )

    def check_editable(self, successors: Sequence["Document"]) -> None:
        if self.stage in (Stage.WAITING, Stage.READING) or any(one.stage is not Stage.FAILED for one in successors):
            raise Conflict("The document is being read again or replaced, so an edit would be lost.", "being_read")

    def note_edit(self) -> None:
        self.edited = True
        if self.kind is DocumentKind.ENTRIES:  # it cannot be re-parsed, so this is how it is tried again
            self.stage, self.error, self.error_code = Stage.READ, None, None

    def restart(self) -> None:
        """Its segments stay searchable until the new run replaces them."""
        self.run += 1
        self.stage, self.error, self.error_code = Stage.WAITING, None, None

    def begin_reading(self) -> None:
        self.stage = Stage.READING

    def finish_reading(self, warnings: Sequence[str]) -> None:
        self.stage, self.warnings, self.edited = Stage.READ, list(warnings), False

    def fail(self, cause: CasewrightError) -> None:
        self.stage, self.error, self.error_code = Stage.FAILED, cause.message, cause.code
