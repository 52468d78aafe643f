from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from domain.clock import Clock
from domain.errors import CasewrightError


class Step(IntEnum):
    """The twelve steps of a turn. Number 2 belongs to the flow check."""

    INPUT_SCAN = 1
    INTENT_MATCH = 3
    MEMORY_LOAD = 4
    QUERY_REWRITE = 5
    RETRIEVAL = 6
    RANKING = 7
    PROMPT_BUILD = 8
    GENERATION = 9
    OUTPUT_FILTER = 10
    CONFIDENCE = 11
    SAVE = 12


@dataclass(slots=True)
class StepRecord:
    step: int
    name: str
    status: Literal["success", "failed", "skipped"] = "skipped"
    duration_ms: float = 0.0
    input: dict[str, Any] = field(default_factory=dict)
    output: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


class Trace:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._records = {step: StepRecord(step.value, step.name.lower()) for step in Step}

    @property
    def steps(self) -> list[StepRecord]:
        return list(self._records.values())

    @contextmanager
    def step(self, step: Step, **input: Any) -> Iterator[dict[str, Any]]:
        """Yields the step's output, to be filled in."""
        record, began = self._records[step], self._clock.elapsed()
        # Success is set first because the last step stores the trace while it is still running.
        record.input, record.status = input, "success"
        try:
            yield record.output
        except BaseException as error:
            record.status, record.error = "failed", _cause(error)
            raise
        finally:
            record.duration_ms = round((self._clock.elapsed() - began) * 1000, 2)


def _cause(error: BaseException) -> str:
    if isinstance(error, CasewrightError):
        return error.message
    return type(error).__name__ if isinstance(error, Exception) else "Interrupted."
