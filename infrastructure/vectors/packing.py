"""A segment's sentence vectors: as one vector for the index, as bytes for the store, and against a question."""

from collections.abc import Sequence

import numpy as np

from domain.knowledge.evidence import Similarity
from domain.models.embedding import Scale, Vector
from infrastructure.embeddings.onnx_model import Matrix, unit

_FOCUS = 3.0  # 0 would pool a segment's sentences evenly, and infinity would take only the closest


def pooled(sentences: Sequence[Vector]) -> Matrix:
    """Stands for the segment. Embedding it whole as well would double the work, and finds no more."""
    return np.asarray(unit(np.sum(sentences, axis=0, keepdims=True))[0])


def packed(sentences: Sequence[Vector]) -> bytes:
    """A signed byte for each number. Each row gets the whole range: its length is 1, so its scale is not needed."""
    matrix = np.asarray(sentences, np.float32)
    scaled = matrix * (127 / np.abs(matrix).max(axis=1, keepdims=True).clip(1e-9))
    return bytes(np.rint(scaled).astype(np.int8).tobytes())


def similarities(question: Vector, scale: Scale, found: Sequence[tuple[int, float, bytes]]) -> dict[int, Similarity]:
    if not found:
        return {}
    asked = np.asarray(question, np.float32)
    rows = np.frombuffer(b"".join(sentences for *_, sentences in found), np.int8).reshape(-1, len(asked))
    counts = np.array([len(sentences) // len(asked) for *_, sentences in found])
    sentences, firsts = unit(rows.astype(np.float32)), counts.cumsum() - counts
    each = np.einsum("sd,d->s", sentences, asked) / (scale.related - scale.unrelated)
    attention = np.exp(_FOCUS * (each - np.repeat(np.maximum.reduceat(each, firsts), counts)))
    focused = np.einsum("sd,d->s", unit(np.add.reduceat(sentences * attention[:, None], firsts)), asked)
    return {
        key: Similarity(scale.closeness(cosine), scale.closeness(closest))
        for (key, cosine, _), closest in zip(found, focused.tolist(), strict=True)
    }
