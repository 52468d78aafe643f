"""The parts that the server's settings choose."""

import json
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from bootstrap.settings import Settings
from domain.errors import Invalid
from domain.knowledge.relevance import Relevance
from domain.models.providers import ModelChoice
from infrastructure.embeddings.registry import EmbedderRegistry
from infrastructure.embeddings.reranker import CrossEncoder
from infrastructure.llm.providers import CHAT_PROVIDERS

if TYPE_CHECKING:
    from infrastructure.vectors.qdrant_store import QdrantStore


def check_choices(settings: Settings) -> None:
    """Before anything is started, so that a mistake is one line and not a failed start."""
    default_chat(settings)
    relevance(settings)
    if settings.vector_store != "qdrant":
        return
    if not find_spec("qdrant_client"):
        raise Invalid("Qdrant needs Casewright installed with its extra: casewright[qdrant].")
    if not settings.qdrant_url and settings.workers > 1:
        raise Invalid("Qdrant's local mode serves one process. Set CASEWRIGHT_QDRANT_URL, or use one worker.")


def default_chat(settings: Settings) -> ModelChoice | None:
    if not settings.llm_base_url:
        return None
    extra = settings.llm_extra_body
    try:
        extra = json.loads(extra) if isinstance(extra, str) else extra
    except ValueError as error:
        raise Invalid(f"CASEWRIGHT_LLM_EXTRA_BODY must be a JSON object: {error}.") from None
    config = {
        "baseUrl": settings.llm_base_url,
        "model": settings.llm_model,
        "apiKey": settings.llm_api_key,
        "silenceSeconds": settings.llm_silence_seconds,
        "beginsInReasoning": settings.llm_begins_in_reasoning,
        "extraBody": extra,
    }
    return replace(CHAT_PROVIDERS[0].choose(config, [], "llm"), by_operator=True)


def default_embedding(settings: Settings) -> ModelChoice:
    config = {
        "model": settings.embedding_model,
        "pooling": settings.embedding_pooling,
        "queryPrefix": settings.embedding_query_prefix,
    }
    return replace(EmbedderRegistry.providers[0].choose(config, [], "embedding"), by_operator=True)


def qdrant(settings: Settings) -> "QdrantStore | None":
    if settings.vector_store != "qdrant":
        return None
    from infrastructure.vectors.qdrant_store import QdrantStore

    return QdrantStore(settings.qdrant_url or str(settings.data / "qdrant"), settings.qdrant_api_key)


def reranker(settings: Settings) -> CrossEncoder | None:
    return CrossEncoder(settings.reranker_model) if settings.reranker_model else None


def relevance(settings: Settings) -> Relevance:
    if not settings.confidence_file:
        return Relevance()
    try:
        return msgspec.json.decode(Path(settings.confidence_file).read_bytes(), type=Relevance)
    except (OSError, ValueError) as error:
        raise Invalid(f"CASEWRIGHT_CONFIDENCE_FILE must be a file from `casewright eval --fit`: {error}") from None
