from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID, uuid5

from pgvector import HalfVector
from sqlalchemy import TextClause, text

from domain.access.actor import Actor
from domain.knowledge.search import SearchedBase
from domain.models.embedding import EmbeddingModel, Vector
from infrastructure.postgres.database import Database

_NAMESPACE = UUID("6f1f8f0e-5a0c-4b57-9d43-0c7a5f3b2e11")
_MOST_HNSW_DIMENSIONS = 4000

_ADD_GENERATION = text("""
    INSERT INTO index_generations VALUES (:tenant, :generation, :model, :fingerprint, :dimensions)
    ON CONFLICT DO NOTHING
""")
# Keeps the segments from being deleted between the next statement's read and its write.
_HOLD_DOCUMENTS = text("""
    SELECT FROM documents WHERE tenant_id = :tenant AND id IN (
        SELECT document_id FROM segments WHERE tenant_id = :tenant AND id = ANY(CAST(:ids AS bigint[]))
    ) FOR SHARE
""")
_PUT = text("""
    WITH superseded AS (
        DELETE FROM vectors
        WHERE tenant_id = :tenant AND segment_id = ANY(CAST(:ids AS bigint[])) AND generation_id <> :generation
    )
    INSERT INTO vectors (tenant_id, segment_id, generation_id, kb_id, embedding)
    SELECT s.tenant_id, s.id, :generation, s.kb_id, given.embedding
    FROM unnest(CAST(:ids AS bigint[]), CAST(:embeddings AS halfvec[])) AS given (id, embedding)
    JOIN segments s ON s.tenant_id = :tenant AND s.id = given.id
    ON CONFLICT DO NOTHING
""")
_NEEDS_GRAPH = text("""
    SELECT NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass(:name) AND indisvalid)
       AND (SELECT sum(segment_count) FROM knowledge_bases WHERE tenant_id = :tenant) > :exact_up_to
       AND EXISTS (SELECT FROM vectors WHERE tenant_id = :tenant AND generation_id = :generation
                   OFFSET :exact_up_to)
""")
# With sorting allowed, the planner passes over the graph until the tenant's rows have been analysed.
_SEARCH_DEEPLY = text("""
    SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', '100', true),
           set_config('enable_sort', 'off', true)
""")


@dataclass(frozen=True)
class PgVectorStore:
    """Small scopes are scanned exactly. A large tenant gets an HNSW graph of its own vectors.

    One graph for all tenants would make every upload pay for it, and would lose a small tenant's results
    among its neighbours' vectors.
    """

    database: Database
    exact_up_to: int = 10_000

    async def put(self, actor: Actor, model: EmbeddingModel, vectors: dict[int, Vector]) -> None:
        generation, ids = _generation(actor, model), list(vectors)
        async with self.database.transaction(actor) as rows:
            await rows.run(
                _ADD_GENERATION,
                generation=generation,
                model=model.name,
                fingerprint=model.fingerprint,
                dimensions=model.dimensions,
            )
            await rows.run(_HOLD_DOCUMENTS, ids=ids)
            embeddings = [HalfVector(list(vector)) for vector in vectors.values()]
            await rows.run(_PUT, generation=generation, ids=ids, embeddings=embeddings)
            needs_graph = await rows.run(
                _NEEDS_GRAPH, name=_graph(generation), generation=generation, exact_up_to=self.exact_up_to
            )
        if needs_graph.scalar() and model.dimensions <= _MOST_HNSW_DIMENSIONS:
            await self._build_graph(generation, model.dimensions)

    async def nearest(
        self,
        actor: Actor,
        model: EmbeddingModel,
        scope: Sequence[SearchedBase],
        vector: Vector,
        limit: int,
        also: Collection[int] = (),
    ) -> dict[int, float]:
        generation = _generation(actor, model)
        large = sum(base.segment_count for base in scope) > self.exact_up_to
        async with self.database.transaction(actor) as rows:
            if large:
                await rows.run(_SEARCH_DEEPLY)
            found = await rows.run(
                _by_graph(generation, model.dimensions) if large else _EXACT,
                generation=generation,
                bases=[base.id for base in scope],
                vector=HalfVector(list(vector)),
                limit=limit,
                also=list(also),
            )
            return {id: -distance for id, distance in found}

    async def _build_graph(self, generation: UUID, dimensions: int) -> None:
        name = _graph(generation)
        async with await self.database.connect_as_owner() as connection:
            ours = await connection.execute(
                "SELECT pg_try_advisory_lock(hashtextextended(%s, 0))"
                " AND NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid)",
                [name, name],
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


def _generation(actor: Actor, model: EmbeddingModel) -> UUID:
    return uuid5(_NAMESPACE, f"{actor.tenant}/{model.fingerprint}")


def _graph(generation: UUID) -> str:
    return f"vectors_hnsw_{generation.hex}"


def _nearest(embedding: str, generation: str) -> TextClause:
    scope = f"tenant_id = :tenant AND generation_id = {generation} AND kb_id = ANY(:bases)"
    return text(f"""
        (SELECT segment_id, {embedding} <#> :vector AS distance FROM vectors WHERE {scope}
         ORDER BY distance LIMIT :limit)
        UNION ALL
        SELECT segment_id, embedding <#> :vector FROM vectors
        WHERE tenant_id = :tenant AND segment_id = ANY(CAST(:also AS bigint[])) AND generation_id = :generation
    """)


# A graph indexes the cast expression, so the planner cannot turn this query into an approximate one.
_EXACT = _nearest("embedding", ":generation")


@lru_cache
def _by_graph(generation: UUID, dimensions: int) -> TextClause:
    # A literal, as the planner matches a partial index only against one.
    return _nearest(f"CAST(embedding AS halfvec({dimensions}))", f"'{generation}'")
