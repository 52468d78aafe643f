from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

import numpy as np
from pgvector import HalfVector
from sqlalchemy import TextClause, text

from domain.access.actor import Actor
from domain.knowledge.evidence import Similarity
from domain.knowledge.ports import Embedded
from domain.knowledge.search import SearchedBase
from domain.knowledge.vector_index import Generation
from domain.models.embedding import Scale, Vector
from infrastructure.postgres.database import Database
from infrastructure.vectors.packing import packed, pooled, similarities

_EXACT_UP_TO = 10_000
_MOST_HNSW_DIMENSIONS = 4000

# Keeps the segments from being deleted between the next statement's read and its write.
_HOLD_DOCUMENTS = text("""
    SELECT FROM documents WHERE tenant_id = :tenant AND id IN (
        SELECT document_id FROM segments WHERE tenant_id = :tenant AND key = ANY(CAST(:keys AS bigint[]))
    ) FOR SHARE
""")
_PUT = text("""
    WITH given (key, embedding, packed) AS (
        SELECT * FROM unnest(CAST(:keys AS bigint[]), CAST(:embeddings AS halfvec[]), CAST(:packed AS bytea[]))
    ), added AS (
        INSERT INTO vectors (tenant_id, key, generation_id, kb_id, embedding)
        SELECT s.tenant_id, s.key, :generation, s.kb_id, given.embedding
        FROM given JOIN segments s ON s.tenant_id = :tenant AND s.key = given.key
        ON CONFLICT DO NOTHING RETURNING tenant_id, key, generation_id
    )
    INSERT INTO sentence_vectors SELECT added.*, given.packed FROM added JOIN given USING (key)
""")
_HAS_GRAPH = "EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass({}) AND indisvalid)"
_NEEDS_GRAPH = text(f"""
    SELECT NOT {_HAS_GRAPH.format(":name")}
       AND (SELECT sum(segment_count) FROM knowledge_bases WHERE tenant_id = :tenant) > {_EXACT_UP_TO}
       AND EXISTS (SELECT FROM vectors WHERE tenant_id = :tenant AND generation_id = :generation OFFSET {_EXACT_UP_TO})
""")
# With sorting allowed, the planner passes over the graph until the tenant's rows have been analysed.
_SEARCH_DEEPLY = text("""
    SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', '100', true),
           set_config('enable_sort', 'off', true)
""")
_DROP = text("DELETE FROM vectors WHERE tenant_id = :tenant AND generation_id = :generation")


@dataclass(frozen=True)
class PgVectorStore:
    """Small scopes are scanned exactly. A large tenant gets an HNSW graph of its own vectors.

    One graph for all tenants would make every upload pay for it, and would lose a small tenant's results
    among its neighbours' vectors.
    """

    database: Database
    name = "pgvector"

    async def put(self, actor: Actor, generation: Generation, segments: Sequence[Embedded]) -> None:
        keys = [segment.key for segment in segments]
        async with self.database.transaction(actor) as rows:
            await rows.run(_HOLD_DOCUMENTS, keys=keys)
            await rows.run(
                _PUT,
                generation=generation.id,
                keys=keys,
                embeddings=[HalfVector(pooled(segment.sentences)) for segment in segments],
                packed=[packed(segment.sentences) for segment in segments],
            )
            needs_graph = await rows.run(_NEEDS_GRAPH, name=_graph(generation.id), generation=generation.id)
        if needs_graph.scalar() and generation.model.dimensions <= _MOST_HNSW_DIMENSIONS:
            await self._build_graph(generation.id, generation.model.dimensions)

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
        large = sum(base.segment_count for base in bases) > _EXACT_UP_TO
        async with self.database.transaction(actor) as rows:
            if large:
                await rows.run(_SEARCH_DEEPLY)
            found = await rows.run(
                _by_graph(generation.id, generation.model.dimensions) if large else _EXACT,
                generation=generation.id,
                bases=[base.id for base in bases],
                vector=HalfVector(np.asarray(vector)),
                limit=limit,
                also=list(also),
            )
        return similarities(vector, scale, [(row.key, -row.distance, row.packed) for row in found])

    async def prune(
        self, actor: Actor, generation: Generation, existing: Callable[[Collection[int]], Awaitable[set[int]]]
    ) -> None:
        """Nothing to do: a foreign key deletes a segment's vectors with it."""

    async def drop(self, actor: Actor, generation_id: UUID) -> None:
        async with self.database.transaction(actor) as rows:
            await rows.run(_DROP, generation=generation_id)
        async with await self.database.connect_as_owner() as connection:
            await connection.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {_graph(generation_id)}")

    async def _build_graph(self, generation: UUID, dimensions: int) -> None:
        name = _graph(generation)
        async with await self.database.connect_as_owner() as connection:
            ours = await connection.execute(
                f"SELECT pg_try_advisory_lock(hashtextextended(%s, 0)) AND NOT {_HAS_GRAPH.format('%s')}", [name, name]
            )
            if await ours.fetchone() == (True,):
                # Parallel builds need more shared memory than a container usually has.
                await connection.execute("SET max_parallel_maintenance_workers = 0")
                await connection.execute("SET maintenance_work_mem = '256MB'")
                await connection.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")  # an interrupted build
                await connection.execute(
                    f"CREATE INDEX CONCURRENTLY {name} ON vectors"
                    f" USING hnsw ((embedding::halfvec({dimensions})) halfvec_ip_ops)"
                    f" WHERE generation_id = '{generation}'"
                )


def _graph(generation: UUID) -> str:
    return f"vectors_hnsw_{generation.hex}"


def _nearest(embedding: str, generation: str) -> TextClause:
    return text(f"""
        SELECT key, distance, (
            SELECT packed FROM sentence_vectors s
            WHERE s.tenant_id = :tenant AND s.key = found.key AND s.generation_id = :generation
        ) FROM (
            (SELECT key, {embedding} <#> :vector AS distance FROM vectors
             WHERE tenant_id = :tenant AND generation_id = {generation} AND kb_id = ANY(:bases)
             ORDER BY distance LIMIT :limit)
            UNION
            SELECT key, embedding <#> :vector FROM vectors
            WHERE tenant_id = :tenant AND key = ANY(CAST(:also AS bigint[])) AND generation_id = :generation
        ) found
    """)


# A graph indexes the cast expression, so the planner cannot turn this query into an approximate one.
_EXACT = _nearest("embedding", ":generation")


@lru_cache
def _by_graph(generation: UUID, dimensions: int) -> TextClause:
    # A literal, as the planner matches a partial index only against one.
    return _nearest(f"CAST(embedding AS halfvec({dimensions}))", f"'{generation}'")
