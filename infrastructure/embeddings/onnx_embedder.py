import asyncio
import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from domain.models.embedding import Vector
from infrastructure.embeddings.onnx_model import Matrix, OnnxModel, unit
from infrastructure.embeddings.profile import Profile

_BATCH = 8

# Separate threads, so that a question never queues behind an upload.
QUESTIONS = ThreadPoolExecutor(os.cpu_count(), "questions")
PASSAGES = ThreadPoolExecutor(os.cpu_count(), "passages")


class OnnxEmbedder:
    def __init__(self, name: str, weights: Path, profile: Profile) -> None:
        self.name, self._profile, self._model = name, profile, OnnxModel(weights)
        fingerprint = hashlib.sha256(repr(profile).encode())
        for file in (weights, weights.parents[1] / "tokenizer.json"):
            with file.open("rb") as content:
                fingerprint.update(hashlib.file_digest(content, "sha256").digest())
        self.fingerprint = fingerprint.hexdigest()[:32]
        self._embed(["?"])  # a model of another kind fails here, not in the middle of an upload

    async def embed_questions(self, texts: Sequence[str]) -> Sequence[Vector]:
        prefixed = [self._profile.question_prefix + text for text in texts]
        return list(await asyncio.get_running_loop().run_in_executor(QUESTIONS, self._embed, prefixed))

    async def embed_passages(self, texts: Sequence[str]) -> Sequence[Vector]:
        # Texts of like length share a batch, which then needs little padding.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        prefixed = [self._profile.passage_prefix + texts[index] for index in order]
        run = asyncio.get_running_loop().run_in_executor
        batches = await asyncio.gather(
            *(run(PASSAGES, self._embed, prefixed[at : at + _BATCH]) for at in range(0, len(order), _BATCH))
        )
        return list(np.concatenate(batches)[np.argsort(order)])

    def _embed(self, texts: Sequence[str]) -> Matrix:
        windows = [self._windows(text) for text in texts]
        rows = [window for of_text in windows for window in of_text]
        pooled = np.concatenate([self._pooled(rows[at : at + _BATCH]) for at in range(0, len(rows), _BATCH)])
        return unit(np.add.reduceat(pooled, np.cumsum([0, *map(len, windows[:-1])])))

    def _windows(self, text: str) -> list[list[int]]:
        """A text past the model's limit is read in equal parts and averaged, so that its end counts too."""
        opening, *body, closing = self._model.tokenizer.encode(text).ids
        parts = max(1, -(-len(body) // (self._profile.max_tokens - 2)))
        return [
            [opening, *body[len(body) * part // parts : len(body) * (part + 1) // parts], closing]
            for part in range(parts)
        ]

    def _pooled(self, rows: list[list[int]]) -> Matrix:
        states, mask = self._model.run(rows)
        return unit(states[:, 0] if self._profile.pooling == "cls" else np.einsum("btd,bt->bd", states, mask))
