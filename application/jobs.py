from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from domain.jobs import Job

J = TypeVar("J", bound=Job)


@dataclass(frozen=True)
class Handler(Generic[J]):
    """`run` is tried again when it fails or its process dies, unless it raised NotFound."""

    kind: type[J]
    run: Callable[[J], Awaitable[None]]
    give_up: Callable[[J], Awaitable[None]] | None = None  # called in its place after the last attempt
