import asyncio
from collections.abc import Sequence
from importlib.util import find_spec

from domain.errors import Invalid
from domain.models.embedding import Vector
from infrastructure.embeddings.onnx_embedder import PASSAGES, QUESTIONS
from infrastructure.embeddings.profile import Profile


def require_extra() -> None:
    if not find_spec("sentence_transformers"):
        raise Invalid("This needs Casewright installed with its extra: casewright[sentence-transformers].")


class SentenceTransformersEmbedder:
    def __init__(self, source: str, name: str, profile: Profile) -> None:
        from sentence_transformers import SentenceTransformer

        self._model, self._profile, self.name = SentenceTransformer(source), profile, name
        # By what it does with a text, as a name can come to mean other weights.
        sample = self._encode(["Casewright 客服"], "")[0]
        signs = "".join("+" if value > 0 else "-" for value in sample[:64])
        self.fingerprint = f"sentence-transformers {signs} {profile.question_prefix} {profile.passage_prefix}"

    async def embed_questions(self, texts: Sequence[str]) -> Sequence[Vector]:
        prefix = self._profile.question_prefix
        return await asyncio.get_running_loop().run_in_executor(QUESTIONS, self._encode, texts, prefix)

    async def embed_passages(self, texts: Sequence[str]) -> Sequence[Vector]:
        prefix = self._profile.passage_prefix
        return await asyncio.get_running_loop().run_in_executor(PASSAGES, self._encode, texts, prefix)

    def _encode(self, texts: Sequence[str], prefix: str) -> list[Vector]:
        return list(self._model.encode(list(texts), prompt=prefix, normalize_embeddings=True, show_progress_bar=False))
