import os
import resource
import signal
import sys
from dataclasses import dataclass
from functools import cache

import anyio
import anyio.to_process

from domain.knowledge.cutting import cut
from domain.knowledge.reading import Unreadable
from domain.knowledge.segment import Segmented
from infrastructure.parsing.formats import read


@dataclass(frozen=True)
class ChildSegmenter:
    """Reads in a child process, so a parser that hangs, balloons or crashes fails one job and no more."""

    seconds: float
    megabytes: int

    async def segment(self, name: str, content: bytes, size: int, overlap: int) -> Segmented:
        try:
            with anyio.fail_after(self.seconds):
                return await anyio.to_process.run_sync(self._in_child, name, content, size, overlap, cancellable=True)
        except TimeoutError:
            limit = f"{self.seconds:g} seconds"
        except MemoryError:
            limit = f"{self.megabytes} MB of memory"
        except anyio.BrokenWorkerProcess:
            message = f"Reading {name} crashed: it is damaged, or needs over {self.megabytes} MB of memory."
            raise Unreadable(message) from None
        raise Unreadable(f"Reading {name} took more than {limit}. Split it into smaller files.", "too_complex")

    def _in_child(self, name: str, content: bytes, size: int, overlap: int) -> Segmented:
        _confine(self.megabytes)
        from infrastructure.keywords.analysis import packed_terms

        signal.alarm(int(self.seconds) + 10)  # ends a hung child whose parent was killed
        try:
            reading = read(name, content)
            segments = cut(reading.blocks, size, overlap)
            return Segmented(segments, [packed_terms(s.in_context(name)) for s in segments], reading.warnings)
        finally:
            signal.alarm(0)


@cache
def _confine(megabytes: int) -> None:
    # Ctrl-C reaches the whole process group, and dying of it would look like a damaged file.
    os.setsid()
    os.nice(10)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # it reserves memory for each core, which counts towards the cap
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20, megabytes * 2**20))
