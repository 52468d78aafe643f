from dataclasses import dataclass
from uuid import UUID

from domain.models.embedding import EmbeddingModel
from domain.models.settings import EmbeddingSettings


@dataclass(slots=True)
class Generation:
    """One tenant's vectors, made by one model, in one store. An id is never used twice, so dropping one is safe."""

    id: UUID
    store: str
    model: EmbeddingModel
    settings: EmbeddingSettings  # kept, as the old model goes on embedding questions while a new one builds

    def is_of(self, store: str, fingerprint: str) -> bool:
        return (self.store, self.model.fingerprint) == (store, fingerprint)

    def is_gone_behind(self, other: "Generation") -> bool:
        """Its address now leads to the other's model, so no question can be embedded for it any more."""
        return self.model.fingerprint == other.model.fingerprint and not self.model.resembles(other.model)


@dataclass(slots=True)
class VectorIndex:
    serving: Generation | None = None
    building: Generation | None = None
    trouble: str | None = None  # why no vectors can be made for now

    @property
    def target(self) -> Generation | None:
        return self.building or self.serving

    def aim_at(self, generation: Generation) -> Generation | None:
        """Returns the half-built generation that this leaves behind."""
        abandoned = self.building
        self.serving, self.building = (self.serving, generation) if self.serving else (generation, None)
        return abandoned

    def switch_over(self) -> Generation | None:
        """Returns the generation that served until now."""
        retired, self.serving, self.building = self.serving, self.building, None
        return retired
