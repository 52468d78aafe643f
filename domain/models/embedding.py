import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from domain.errors import Unavailable
from domain.models.providers import ModelChoice, Provider
from domain.text import Language

Vector = Sequence[float]


@dataclass(frozen=True, slots=True)
class Scale:
    """The cosines that a model gives a question and a passage. They differ widely between models."""

    unrelated: float
    related: float
    spread: float  # the standard deviation among unrelated pairs

    @property
    def understood(self) -> bool:
        """An English model gives Chinese text vectors too, but they are noise, and keywords do better alone."""
        return self.related - self.unrelated > 1.5 * self.spread

    def closeness(self, cosine: float) -> float:
        """0 for a typical unrelated passage, 1 for a typical answer."""
        return (cosine - self.unrelated) / (self.related - self.unrelated)


@dataclass(frozen=True, slots=True)
class EmbeddingModel:
    name: str
    fingerprint: str
    dimensions: int
    scales: dict[Language, Scale]
    sample: tuple[float, ...] = ()  # the beginning of one fixed text's vector

    @property
    def languages(self) -> list[Language]:
        return [language for language, scale in self.scales.items() if scale.understood]

    def resembles(self, other: "EmbeddingModel") -> bool:
        """A server can put another model behind the same address and name."""
        if self.dimensions != other.dimensions:
            return False
        return math.dist(self.sample, other.sample) <= 0.25 * math.hypot(*self.sample)

    def check_made(self, vector: Vector) -> None:
        if len(vector) != self.dimensions:
            raise EmbeddingUnavailable(f"{self.name} now gives vectors of another size. Save its settings again.")


class EmbeddingUnavailable(Unavailable):
    code = "embedding_unavailable"


class TextRefused(EmbeddingUnavailable):
    """The server answers, but will not embed one of these texts."""


class Embedder(Protocol):
    """Its vectors have length 1."""

    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes the vectors."""

    async def embed_questions(self, texts: Sequence[str]) -> Sequence[Vector]: ...

    async def embed_passages(self, texts: Sequence[str]) -> Sequence[Vector]: ...


class Embedders(Protocol):
    @property
    def providers(self) -> Sequence[Provider]: ...

    async def open(self, choice: ModelChoice, fallback: ModelChoice | None = None, patience: float = 0) -> Embedder:
        """Waits `patience` seconds for a model that has to be downloaded, which then goes on in the background."""

    async def describe(self, embedder: Embedder) -> EmbeddingModel:
        """Tries it on built-in questions and answers."""
