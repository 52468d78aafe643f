import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Generic, TypeVar

import structlog

from domain.models.embedding import EmbeddingUnavailable

log = structlog.get_logger()

T = TypeVar("T")

REMEDY = (
    "Set HF_ENDPOINT to a mirror of the Hugging Face hub, or name a folder that holds tokenizer.json and "
    "onnx/model.onnx (for the server's embedding model, in CASEWRIGHT_EMBEDDING_MODEL)."
)
_DISK_SECONDS = 30


class Loading(Generic[T]):
    """A local model on its way into memory. Nobody waits for a download: they go without, and ask again."""

    def __init__(self, name: str, load: Callable[[], T], is_on_disk: Callable[[], bool], pause: float) -> None:
        self._name, self._load, self._is_on_disk, self._pause = name, load, is_on_disk, pause
        self._attempt: Future[T] | None = None
        self._began, self._complaint = 0.0, ""

    async def get(self, patience: float = 0) -> T:
        attempt = self._attempt
        if attempt is None or (attempt.done() and attempt.exception() and time.monotonic() > self._began + self._pause):
            attempt = self._attempt = self._begin()
        if not attempt.done():
            # A failure is reported below, from the attempt itself.
            with suppress(Exception):
                seconds = max(patience, _DISK_SECONDS if self._is_on_disk() else 0)
                await asyncio.wait_for(asyncio.wrap_future(attempt), seconds)
        if attempt.done() and not attempt.exception():
            return attempt.result()
        raise EmbeddingUnavailable(f"The model {self._name} {self._complaint or 'is being downloaded'}. {REMEDY}")

    def _begin(self) -> Future[T]:
        attempt: Future[T] = Future()
        attempt.set_running_or_notify_cancel()
        self._began = time.monotonic()

        def load() -> None:
            try:
                attempt.set_result(self._load())
                log.info(f"The model {self._name} is ready.")
            except Exception as error:  # the hub, the tokenizer and the runtime share no base class
                self._complain(error)
                attempt.set_exception(error)

        # A daemon: Python joins a pool's threads at exit, and Ctrl-C must not wait for the hub.
        threading.Thread(target=load, daemon=True).start()
        return attempt

    def _complain(self, error: Exception) -> None:
        verb = "loaded" if self._is_on_disk() else "found" if isinstance(error, FileNotFoundError) else "downloaded"
        cause = error.message if isinstance(error, EmbeddingUnavailable) else type(error).__name__
        if self._complaint != (complaint := f"cannot be {verb} ({cause})"):
            self._complaint = complaint
            log.warning(f"The model {self._name} cannot be {verb}: {' '.join(str(error).split())}\n{REMEDY}")
