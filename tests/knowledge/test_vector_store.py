import asyncio
from contextlib import aclosing

import numpy as np
import psycopg
import pytest

from domain.access.actor import Actor
from domain.knowledge.search import SearchedBase
from domain.models.embedding import EmbeddingModel
from infrastructure.postgres.database import Database
from infrastructure.postgres.migrate import migrate
from infrastructure.vectors.pgvector_store import PgVectorStore
from tests.support.waiting import eventually

MODEL = EmbeddingModel("test", "first", 16, {})
QUESTION = np.eye(16)[0]


def around(count, spread, seed):
    vectors = QUESTION + np.random.default_rng(seed).normal(0, spread, (count, 16))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def add_segments(url, tenant, count):
    with psycopg.connect(url) as connection:
        connection.execute("INSERT INTO tenants VALUES (%s, 'x', now())", [tenant])
        [(base,)] = connection.execute(
            "INSERT INTO knowledge_bases (tenant_id, id, version, created_at, name, type, audience, description,"
            " priority, enabled, chunk_size, chunk_overlap, segment_count) VALUES"
            " (%s, gen_random_uuid(), 1, now(), 'x', 'faq', 'public', '', 0, true, 500, 50, %s) RETURNING id",
            [tenant, count],
        )
        connection.execute(
            "INSERT INTO documents (tenant_id, id, job_id, kb_id, name, size, digest, created_at, stage, run,"
            " warnings, segment_count, vector_count) VALUES (%s, %s, %s, %s, 'x', 1, '', now(), 'read', 1, '{}', 0, 0)",
            [tenant, base, base, base],
        )
        ids = connection.execute(
            "INSERT INTO segments (tenant_id, kb_id, document_id, position, content, headings, terms)"
            " SELECT %s, %s, %s, n, '', '[]', '' FROM generate_series(1, %s) n RETURNING id",
            [tenant, base, base, count],
        )
        return Actor.system(tenant), [SearchedBase(base, 0, 1, count)], [id for (id,) in ids]


@pytest.fixture
def url(new_database):
    migrate(url := new_database())
    return url


def with_store(url, scenario):
    async def run():
        async with aclosing(_Closing(url, 2)) as database:
            return await scenario(PgVectorStore(database))

    return asyncio.run(run())


class _Closing(Database):
    aclose = Database.close


def exact_top(ids, vectors, limit):
    return [ids[index] for index in np.argsort(-vectors @ QUESTION)[:limit]]


@pytest.mark.fault(12)
def test_a_small_tenant_beside_a_large_closer_one_gets_its_exact_results(url):
    large, large_scope, large_ids = add_segments(url, "large", 50_000)
    small, small_scope, small_ids = add_segments(url, "small", 20)
    close, far = around(50_000, 0.2, 1), around(20, 3.0, 2)

    async def scenario(store):
        await store.put(large, MODEL, dict(zip(large_ids, close.tolist(), strict=True)))
        await store.put(small, MODEL, dict(zip(small_ids, far.tolist(), strict=True)))
        return [
            await store.nearest(actor, MODEL, scope, QUESTION.tolist(), 10)
            for actor, scope in ((small, small_scope), (large, large_scope))
        ]

    of_small, of_large = with_store(url, scenario)

    assert sorted(of_small, key=of_small.get, reverse=True) == exact_top(small_ids, far, 10)
    assert len(set(of_large) & set(exact_top(large_ids, close, 12))) >= 9
    with psycopg.connect(url) as connection:
        connection.autocommit = True
        scans = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname LIKE '%hnsw%'"
        eventually(lambda: connection.execute(scans).fetchall() == [(1,)], 10)


def test_vectors_of_two_models_of_equal_size_never_meet(url):
    actor, scope, ids = add_segments(url, "shop", 4)
    second, vectors = EmbeddingModel("test", "second", 16, {}), around(4, 1.0, 3)

    async def scenario(store):
        await store.put(actor, MODEL, dict(zip(ids[:2], vectors[:2].tolist(), strict=True)))
        await store.put(actor, second, dict(zip(ids[2:], vectors[2:].tolist(), strict=True)))
        return await store.nearest(actor, second, scope, QUESTION.tolist(), 10, also=ids)

    assert with_store(url, scenario) == pytest.approx({ids[2]: vectors[2, 0], ids[3]: vectors[3, 0]}, abs=1e-3)
