from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from domain.text import Language

Vector = Sequence[float]


@dataclass(frozen=True, slots=True)
class Scale:
    """The cosines that a model gives a question and a passage. They differ widely between models."""

    unrelated: float
    related: float
    spread: float  # the standard deviation among unrelated pairs

    @property
    def separation(self) -> float:
        return (self.related - self.unrelated) / max(self.spread, 1e-6)

    def closeness(self, cosine: float) -> float:
        """0 for a typical unrelated passage, 1 for a typical answer."""
        return (cosine - self.unrelated) / (self.related - self.unrelated)


@dataclass(frozen=True, slots=True)
class EmbeddingModel:
    name: str
    fingerprint: str  # changes with anything that changes the vectors, and with nothing else
    dimensions: int
    scales: Mapping[Language, Scale]


class Embedder(Protocol):
    @property
    def model(self) -> EmbeddingModel: ...

    async def embed_question(self, text: str) -> Vector: ...

    async def embed_passages(self, texts: Sequence[str]) -> list[Vector]: ...


class Embeddings(Protocol):
    @property
    def embedder(self) -> Embedder | None:
        """None while the model cannot be had."""
