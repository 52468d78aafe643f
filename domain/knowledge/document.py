from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import PureWindowsPath
from uuid import UUID

from domain.errors import CasewrightError, Invalid, TooLarge
from domain.text import check_length, storable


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


@dataclass(frozen=True, slots=True)
class UploadRules:
    formats: Sequence[str]
    max_megabytes: int

    @property
    def max_bytes(self) -> int:
        return self.max_megabytes * 2**20

    def knows(self, file_name: str) -> bool:
        return PureWindowsPath(file_name).suffix[1:].lower() in self.formats

    def too_large(self) -> TooLarge:
        message = f"The file is larger than the limit of {self.max_megabytes} MB."
        return TooLarge(message, "file_too_large", field="file", limitBytes=self.max_bytes)

    def admit(self, file_name: str, size: int) -> str:
        """The name to cite: some browsers send the whole path."""
        path = PureWindowsPath(storable(file_name).strip())
        check_length("file name", path.name, 255)
        if not self.knows(path.name):
            message = f"{path.name} is not in a supported format: {', '.join(self.formats)}."
            raise Invalid(message, "unsupported_format", field="file", formats=list(self.formats))
        if size > self.max_bytes:
            raise self.too_large()
        if size == 0:
            raise Invalid(f"{path.name} is empty.", "empty_file", field="file")
        return path.name


@dataclass(slots=True, kw_only=True)
class Document:
    id: UUID
    job_id: UUID
    kb_id: UUID
    name: str
    size: int
    digest: bytes
    created_at: datetime
    stage: Stage = Stage.WAITING
    run: int = 1  # a job of an earlier run finds another number here, and writes nothing
    error: str | None = None
    error_code: str | None = None
    warnings: list[str] = field(default_factory=list)
    segment_count: int = 0
    vector_model: str | None = None  # the fingerprint of the model that vector_count speaks of
    vector_count: int = 0  # segments are embedded in order, so this is also where to go on

    def awaits_reading(self, run: int) -> bool:
        return run == self.run and self.stage in (Stage.WAITING, Stage.READING)

    def awaits_vectors(self, run: int, model: str) -> bool:
        return run == self.run and self.stage is Stage.READ and self.vectors(model) < self.segment_count

    def vectors(self, model: str | None) -> int:
        return self.vector_count if model == self.vector_model else 0

    def restart(self) -> None:
        """Its segments stay searchable until the new run replaces them."""
        self.run += 1
        self.stage, self.error, self.error_code = Stage.WAITING, None, None

    def begin_reading(self) -> None:
        self.stage = Stage.READING

    def finish_reading(self, segment_count: int, warnings: Sequence[str]) -> None:
        self.stage, self.segment_count, self.warnings = Stage.READ, segment_count, list(warnings)
        self.vector_model, self.vector_count = None, 0

    def add_vectors(self, model: str, count: int) -> None:
        self.vector_count = self.vectors(model) + count
        self.vector_model = model

    def fail(self, cause: CasewrightError) -> None:
        self.stage, self.error, self.error_code = Stage.FAILED, cause.message, cause.code
