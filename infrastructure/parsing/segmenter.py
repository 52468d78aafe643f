import os
import resource
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

import anyio
import anyio.to_process
import anyio.to_thread

from domain.errors import Invalid
from domain.knowledge.cutting import cut
from domain.knowledge.document import Document, DocumentKind
from domain.knowledge.entry import QaEntry, identity_of
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.knowledge.reading import Unreadable
from domain.knowledge.segment import Segment, Segmented
from domain.knowledge.transcript import cut_by_turn
from infrastructure.parsing.formats import read

T = TypeVar("T")


@dataclass(frozen=True)
class ChildSegmenter:
    """Reads in a child process, so a parser that hangs, balloons or crashes fails one job and no more."""

    seconds: float
    megabytes: int

    async def segment(self, document: Document, content: bytes, base: KnowledgeBase) -> Segmented:
        return await self._in_child(document.name, partial(_segment, document, content, base))

    async def analyse(self, document_name: str, segments: list[Segment]) -> Segmented:
        work = partial(_analysed, document_name, segments)
        # One edit should not queue behind the files that the children are reading.
        return await (anyio.to_thread.run_sync(work) if len(segments) == 1 else self._in_child(document_name, work))

    async def entries_in(self, file_name: str, content: bytes) -> list[QaEntry]:
        return await self._in_child(file_name, partial(_entries, file_name, content))

    async def _in_child(self, name: str, work: Callable[[], T]) -> T:
        try:
            with anyio.fail_after(self.seconds):
                return await anyio.to_process.run_sync(self._confined, work, cancellable=True, limiter=_CHILDREN)
        except TimeoutError:
            limit = f"{self.seconds:g} seconds"
        except MemoryError:
            limit = f"{self.megabytes} MB of memory"
        except anyio.BrokenWorkerProcess:
            message = f"Reading {name} crashed: it is damaged, or needs over {self.megabytes} MB of memory."
            raise Unreadable(message) from None
        raise Unreadable(f"Reading {name} took more than {limit}. Split it into smaller files.", "too_complex")

    def _confined(self, work: Callable[[], T]) -> T:
        _confine(self.megabytes)
        signal.alarm(int(self.seconds) + 10)  # ends a hung child whose parent was killed
        try:
            return work()
        finally:
            signal.alarm(0)


# More than the jobs that read at once, or the wait for a child would count against a file's time.
_CHILDREN = anyio.CapacityLimiter(4)


@cache
def _confine(megabytes: int) -> None:
    # Ctrl-C reaches the whole process group, and dying of it would look like a damaged file.
    os.setsid()
    os.nice(10)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # it reserves memory for each core, which counts towards the cap
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20, megabytes * 2**20))


def _segment(document: Document, content: bytes, base: KnowledgeBase) -> Segmented:
    if document.kind is DocumentKind.TRANSCRIPT:
        return _analysed(document.name, cut_by_turn(content, base.chunk_size, base.chunk_overlap))
    reading = read(document.name, content)
    return _analysed(document.name, cut(reading.blocks, base.chunk_size, base.chunk_overlap), reading.warnings)


def _analysed(name: str, segments: list[Segment], warnings: tuple[str, ...] = ()) -> Segmented:
    from infrastructure.keywords.analysis import packed_terms  # not before the child has been confined

    return Segmented(segments, [packed_terms(segment.sentences(name)) for segment in segments], warnings)


def _entries(name: str, content: bytes) -> list[QaEntry]:
    from infrastructure.parsing.faq_table import read_entries

    entries, rows = [], dict[str, int]()
    for row, question, similar, answer in read_entries(name, content):
        try:
            entries.append(QaEntry(question, answer, tuple(similar)))
        except Invalid as error:
            raise Invalid(f"Row {row}: {error.message}", field="file") from None
        if first := rows.get(identity_of(question)):
            raise Invalid(f"Row {row} has the same question as row {first}. Keep one of them.", field="file")
        rows[identity_of(question)] = row
    return entries
