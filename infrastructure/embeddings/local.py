import asyncio
import threading
from concurrent.futures import Future
from pathlib import Path

import structlog

from domain.health import Check, Condition
from domain.models.embedding import Embedder
from infrastructure.embeddings.model_files import ModelFiles
from infrastructure.embeddings.onnx_embedder import OnnxEmbedder
from infrastructure.embeddings.profile import Pooling, profile_of

log = structlog.get_logger()

_REMEDY = (
    "Search works by keyword meanwhile, and vectors are added once a model is there. "
    "Set HF_ENDPOINT to a mirror of the Hugging Face hub, or CASEWRIGHT_EMBEDDING_MODEL to a folder "
    "that holds tokenizer.json and onnx/model.onnx."
)


class LocalEmbeddings:
    """The service never waits for a download: it starts without vectors, and gains them when it can."""

    def __init__(self, source: str, pooling: Pooling | None, question_prefix: str | None) -> None:
        self._files = ModelFiles(source)
        self._pooling, self._question_prefix = pooling, question_prefix
        self._trouble = "is being downloaded"
        self.embedder: Embedder | None = None

    async def load_if_on_disk(self) -> None:
        if self._files.on_disk():
            await self._try_to_load()

    async def wait_until_loaded(self) -> None:
        if self.embedder is None and self._files.is_hub_name:
            log.info(f"Downloading the embedding model {self._files.name}; searching by keyword until then.")
        pause = 2.0
        while self.embedder is None and not await self._try_to_load():
            await asyncio.sleep(pause)
            # A folder costs nothing to look at again; the hub is asked less and less often.
            pause = min(pause * 2, 120) if self._files.is_hub_name else pause

    async def check(self) -> Check:
        if self.embedder:
            return Check(Condition.OK, self.embedder.model.name)
        return Check(Condition.DEGRADED, f"The embedding model {self._files.name} {self._trouble}. {_REMEDY}")

    async def _try_to_load(self) -> bool:
        try:
            weights = self._files.on_disk() or await self._download()
            self.embedder = await asyncio.to_thread(self._load, weights)
        except Exception as error:  # the hub, the tokenizer and the runtime share no base class
            verb = "loaded" if self._files.on_disk() else "downloaded" if self._files.is_hub_name else "found"
            if self._trouble != (trouble := f"cannot be {verb} ({type(error).__name__})"):
                self._trouble, cause = trouble, " ".join(str(error).split())
                log.warning(f"The embedding model {self._files.source} cannot be {verb}: {cause}\n{_REMEDY}")
            return False
        log.info(f"The embedding model {self._files.name} is ready.")
        return True

    async def _download(self) -> Path:
        """In a daemon thread: Python joins a pool's threads at exit, and Ctrl-C must not wait for the hub."""
        done: Future[Path] = Future()
        done.set_running_or_notify_cancel()

        def download() -> None:
            try:
                done.set_result(self._files.download())
            except Exception as error:
                done.set_exception(error)

        threading.Thread(target=download, daemon=True).start()
        return await asyncio.wrap_future(done)

    def _load(self, weights: Path) -> Embedder:
        name = self._files.name
        profile = profile_of(name, weights.parents[1], self._pooling, self._question_prefix)
        return OnnxEmbedder(name, weights, profile)
