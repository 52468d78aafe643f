import asyncio
import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from domain.models.embedding import EmbeddingModel, Scale, Vector
from infrastructure.embeddings.probes import PROBES
from infrastructure.embeddings.profile import Profile

_BATCH = 8

Matrix = NDArray[np.float32]


class OnnxEmbedder:
    def __init__(self, name: str, weights: Path, profile: Profile) -> None:
        self._profile = profile
        tokenizer = weights.parents[1] / "tokenizer.json"
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        # Whole batches side by side use the cores better than one batch spread over them.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        # Separate threads, so that a question never queues behind an upload.
        self._questions = ThreadPoolExecutor(os.cpu_count(), "questions")
        self._passages = ThreadPoolExecutor(os.cpu_count(), "passages")

        fingerprint = hashlib.sha256(repr(profile).encode())
        for file in (weights, tokenizer):
            with file.open("rb") as content:
                fingerprint.update(hashlib.file_digest(content, "sha256").digest())
        scales = {language: self._measure(pairs) for language, pairs in PROBES.items()}
        self.model = EmbeddingModel(name, fingerprint.hexdigest()[:32], self._embed(["?"]).shape[1], scales)

    async def embed_question(self, text: str) -> Vector:
        texts = [self._profile.question_prefix + text]
        vectors = await asyncio.get_running_loop().run_in_executor(self._questions, self._embed, texts)
        return list(vectors[0].tolist())

    async def embed_passages(self, texts: Sequence[str]) -> list[Vector]:
        # Texts of like length share a batch, which then needs little padding.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        prefixed = [self._profile.passage_prefix + texts[index] for index in order]
        run = asyncio.get_running_loop().run_in_executor
        batches = await asyncio.gather(
            *(run(self._passages, self._embed, prefixed[at : at + _BATCH]) for at in range(0, len(order), _BATCH))
        )
        return list(np.concatenate(batches)[np.argsort(order)].tolist())

    def _embed(self, texts: Sequence[str]) -> Matrix:
        windows = [self._windows(text) for text in texts]
        rows = [window for of_text in windows for window in of_text]
        pooled = np.concatenate([self._run(rows[at : at + _BATCH]) for at in range(0, len(rows), _BATCH)])
        firsts = np.cumsum([0, *map(len, windows[:-1])])
        return _unit(np.add.reduceat(pooled, firsts))

    def _windows(self, text: str) -> list[list[int]]:
        """A text past the model's limit is read in equal parts and averaged, so that its end counts too."""
        opening, *body, closing = self._tokenizer.encode(text, padding=None, truncation=None).ids
        parts = max(1, -(-len(body) // (self._profile.max_tokens - 2)))
        return [
            [opening, *body[len(body) * part // parts : len(body) * (part + 1) // parts], closing]
            for part in range(parts)
        ]

    def _run(self, rows: list[list[int]]) -> Matrix:
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for index, row in enumerate(rows):
            ids[index, : len(row)], mask[index, : len(row)] = row, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if self._profile.pooling == "cls":
            return _unit(states[:, 0])
        return _unit(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))

    def _measure(self, pairs: Sequence[tuple[str, str]]) -> Scale:
        questions = self._embed([self._profile.question_prefix + question for question, _ in pairs])
        passages = self._embed([self._profile.passage_prefix + passage for _, passage in pairs])
        cosines = questions @ passages.T
        unrelated = cosines[~np.eye(len(pairs), dtype=bool)]
        return Scale(float(unrelated.mean()), float(cosines.diagonal().mean()), float(unrelated.std()))


def _unit(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), np.float32)
