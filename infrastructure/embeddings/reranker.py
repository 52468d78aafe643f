import asyncio
from collections.abc import Sequence

from domain.health import Check, Condition
from domain.models.embedding import EmbeddingUnavailable
from infrastructure.embeddings.model_files import ModelFiles
from infrastructure.embeddings.onnx_embedder import QUESTIONS
from infrastructure.embeddings.onnx_model import OnnxModel


class CrossEncoder:
    def __init__(self, source: str) -> None:
        self._loading = ModelFiles(source).loading(_load)

    async def judge(self, question: str, passages: Sequence[str]) -> list[float]:
        model = await self._loading.get()
        return await asyncio.get_running_loop().run_in_executor(QUESTIONS, _logits, model, question, passages)

    async def check(self) -> Check:
        try:
            await self._loading.get()
        except EmbeddingUnavailable as error:
            return Check(Condition.DEGRADED, error.message)
        return Check(Condition.OK)


def _load(files: ModelFiles) -> OnnxModel:
    model = OnnxModel(files.on_disk() or files.download())
    model.tokenizer.enable_truncation(512)
    _logits(model, "?", ["?"])  # a model of another kind fails here
    return model


def _logits(model: OnnxModel, question: str, passages: Sequence[str]) -> list[float]:
    # One at a time: padding to the longest costs more than batching saves.
    pairs = (model.tokenizer.encode(question, passage) for passage in passages)
    return [model.run([pair.ids], [pair.type_ids])[0].item() for pair in pairs]
