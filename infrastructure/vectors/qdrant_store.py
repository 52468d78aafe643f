import base64
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

import numpy as np
from qdrant_client import AsyncQdrantClient, models
from qdrant_client.http.exceptions import ApiException

from domain.access.actor import Actor
from domain.errors import Unavailable
from domain.health import Check, Condition
from domain.knowledge.evidence import Similarity
from domain.knowledge.ports import Embedded
from domain.knowledge.search import SearchedBase
from domain.knowledge.vector_index import Generation
from domain.models.embedding import Scale, Vector
from infrastructure.vectors.packing import packed, pooled, similarities


class QdrantStore:
    """A collection for each generation, and so for each tenant. It holds ids and vectors, never text."""

    name = "qdrant"

    def __init__(self, url: str, api_key: str | None) -> None:
        self._is_server = url.startswith(("http://", "https://"))
        if self._is_server:
            self._client = AsyncQdrantClient(url, api_key=api_key, timeout=10, check_compatibility=False)
        else:
            self._client = AsyncQdrantClient(path=url)

    async def put(self, actor: Actor, generation: Generation, segments: Sequence[Embedded]) -> None:
        collection = _collection(generation.id)
        points = [
            models.PointStruct(
                id=segment.key,
                vector=pooled(segment.sentences).tolist(),
                payload={"kb": str(segment.kb_id), "sentences": base64.b64encode(packed(segment.sentences)).decode()},
            )
            for segment in segments
        ]
        with _reaching_qdrant():
            if not await self._client.collection_exists(collection):
                vectors = models.VectorParams(size=generation.model.dimensions, distance=models.Distance.DOT)
                await self._client.create_collection(collection, vectors)
                if self._is_server:
                    await self._client.create_payload_index(collection, "kb", models.PayloadSchemaType.KEYWORD)
            if points:
                await self._client.upsert(collection, points)

    async def nearest(
        self,
        actor: Actor,
        generation: Generation,
        bases: Sequence[SearchedBase],
        vector: Vector,
        scale: Scale,
        limit: int,
        also: Collection[int] = (),
    ) -> dict[int, Similarity]:
        in_scope = models.FieldCondition(key="kb", match=models.MatchAny(any=[str(base.id) for base in bases]))
        searches = [(in_scope, limit), (models.HasIdCondition(has_id=list(also)), len(also))]
        query = np.asarray(vector).tolist()
        requests = [
            models.QueryRequest(query=query, filter=models.Filter(must=[condition]), limit=most, with_payload=True)  # type: ignore[list-item]
            for condition, most in searches
            if most
        ]
        with _reaching_qdrant():
            answers = await self._client.query_batch_points(_collection(generation.id), requests)
        points = {int(point.id): point for answer in answers for point in answer.points}
        return similarities(
            vector,
            scale,
            [(key, p.score, base64.b64decode(p.payload["sentences"])) for key, p in points.items() if p.payload],
        )

    async def prune(
        self, actor: Actor, generation: Generation, existing: Callable[[Collection[int]], Awaitable[set[int]]]
    ) -> None:
        collection, offset = _collection(generation.id), None
        with _reaching_qdrant():
            more = await self._client.collection_exists(collection)
            while more:
                points, offset = await self._client.scroll(collection, limit=2000, offset=offset, with_payload=False)
                keys = {int(point.id) for point in points}
                if gone := keys - await existing(keys):
                    await self._client.delete(collection, models.PointIdsList(points=[*gone]))
                more = offset is not None

    async def drop(self, actor: Actor, generation_id: UUID) -> None:
        with _reaching_qdrant():
            await self._client.delete_collection(_collection(generation_id))

    async def check(self) -> Check:
        try:
            with _reaching_qdrant():
                await self._client.collection_exists("casewright")
        except Unavailable as error:
            return Check(Condition.DOWN, f"{error.message} Search works by keyword meanwhile.")
        return Check(Condition.OK)

    async def close(self) -> None:
        await self._client.close()


def _collection(generation_id: UUID) -> str:
    return f"casewright_{generation_id.hex}"


@contextmanager
def _reaching_qdrant() -> Iterator[None]:
    try:
        yield
    except (ApiException, ValueError) as error:  # in local mode, a missing collection is a ValueError
        raise Unavailable(f"Qdrant did not answer properly ({type(error).__name__}).", "vectors_unavailable") from error
