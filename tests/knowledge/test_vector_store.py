"""One contract, for every vector store."""

import asyncio
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import psycopg
import pytest

from domain.access.actor import Actor
from domain.knowledge.ports import Embedded
from domain.knowledge.search import SearchedBase
from domain.knowledge.vector_index import Generation
from domain.models.embedding import EmbeddingModel, Scale
from infrastructure.postgres.database import Database
from infrastructure.postgres.migrate import migrate
from infrastructure.postgres.vault import Vault
from infrastructure.vectors.pgvector_store import PgVectorStore
from infrastructure.vectors.qdrant_store import QdrantStore
from tests.support.waiting import eventually

QUESTION = np.eye(16)[0]
AS_COSINE = Scale(0, 1, 0.1)


def around(count, spread, seed):
    vectors = QUESTION + np.random.default_rng(seed).normal(0, spread, (count, 16))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def new_generation():
    return Generation(uuid4(), "any", EmbeddingModel("test", "test", 16, {}), None)


@dataclass
class Shelf:
    """One knowledge base's segments, in the store under test."""

    run: object
    store: object
    actor: Actor
    base: SearchedBase
    keys: list

    def put(self, generation, vectors, keys=None):
        segments = [
            Embedded(key, self.base.id, np.atleast_2d(v)) for key, v in zip(keys or self.keys, vectors, strict=True)
        ]
        self.run(self.store.put(self.actor, generation, segments))

    def nearest(self, generation, limit=10, also=()):
        return self.run(self.store.nearest(self.actor, generation, [self.base], QUESTION, AS_COSINE, limit, also))

    def exact(self, vectors, limit):
        return [self.keys[index] for index in np.argsort(-vectors @ QUESTION)[:limit]]


@pytest.fixture(scope="module")
def url(new_database):
    migrate(url := new_database())
    return url


@pytest.fixture(params=["pgvector", "qdrant"])
def shelf(request, url, tmp_path):
    database = Database(url, 2, Vault("unused"))
    store = PgVectorStore(database) if request.param == "pgvector" else QdrantStore(str(tmp_path), None)

    def make(count, tenant=None):
        tenant, base = tenant or uuid4().hex, uuid4()
        with psycopg.connect(url) as connection:
            connection.execute("INSERT INTO tenants VALUES (%s, 'x', now()) ON CONFLICT DO NOTHING", [tenant])
            connection.execute(
                "INSERT INTO knowledge_bases VALUES"
                " (%s, %s, 1, now(), 'x', 'faq', 'public', '', 0, true, 500, 50, NULL, 1, %s)",
                [tenant, base, count],
            )
            connection.execute(
                "INSERT INTO documents (tenant_id, id, job_id, kb_id, name, size, digest, created_at, kind, edited,"
                " stage, run, warnings, segment_count, vector_count)"
                " VALUES (%s, %s, %s, %s, 'x', 1, '', now(), 'file', false, 'read', 1, '{}', 0, 0)",
                [tenant, base, base, base],
            )
            keys = connection.execute(
                "INSERT INTO segments (tenant_id, id, kb_id, document_id, position, content, headings, terms)"
                " SELECT %s, gen_random_uuid(), %s, %s, n, '', '[]', '' FROM generate_series(1, %s) n RETURNING key",
                [tenant, base, base, count],
            ).fetchall()
        searched = SearchedBase(base, "x", "faq", 0, 1, count)
        return Shelf(runner.run, store, Actor.system(tenant), searched, [key for (key,) in keys])

    with asyncio.Runner() as runner:
        yield make
        runner.run((store if request.param == "qdrant" else database).close())


def best_first(found):
    return sorted(found, key=lambda key: -found[key].whole)


def test_the_nearest_of_the_scope_are_found_with_those_asked_for(shelf):
    mine, generation, vectors = shelf(30), new_generation(), around(30, 1.0, 1)
    out_of_scope = shelf(5, mine.actor.tenant)
    mine.put(generation, vectors)
    mine.put(generation, vectors)  # a job may run twice
    out_of_scope.put(generation, around(5, 0.01, 2))
    *ranked, farthest = mine.exact(vectors, 30)

    found = mine.nearest(generation, 3, also=[farthest, ranked[0]])

    assert best_first(found) == [*ranked[:3], farthest]
    assert found[ranked[0]].whole == pytest.approx(vectors[:, 0].max(), abs=0.01)


def test_one_close_sentence_counts_for_more_than_its_share(shelf):
    mine, generation = shelf(1), new_generation()
    mine.put(generation, [np.eye(16)[:4]])
    [similarity] = mine.nearest(generation).values()
    assert (similarity.whole, similarity.focused) == pytest.approx((0.5, 0.996), abs=0.005)


@pytest.mark.fault(13)
def test_generations_of_equal_size_never_meet_and_are_dropped_apart(shelf):
    mine, old, new, vectors = shelf(4), new_generation(), new_generation(), around(4, 1.0, 3)
    mine.put(old, vectors)
    mine.put(new, vectors[2:], mine.keys[2:])
    assert set(mine.nearest(new, also=mine.keys)) == set(mine.keys[2:])

    for _ in range(2):
        mine.run(mine.store.drop(mine.actor, new.id))

    assert set(mine.nearest(old)) == set(mine.keys)


def test_the_vectors_of_deleted_segments_are_forgotten(shelf, url):
    mine, generation = shelf(4), new_generation()
    mine.put(generation, around(4, 1.0, 4))
    with psycopg.connect(url) as connection:
        connection.execute("DELETE FROM segments WHERE key = %s", [mine.keys[0]])

    async def existing(keys):
        return set(keys) - {mine.keys[0]}

    mine.run(mine.store.prune(mine.actor, generation, existing))

    assert set(mine.nearest(generation)) == set(mine.keys[1:])


@pytest.mark.fault(12)
@pytest.mark.parametrize("shelf", ["pgvector"], indirect=True)
def test_a_small_tenant_beside_a_large_closer_one_gets_its_exact_results(shelf, url):
    (large, of_large), (small, of_small) = (shelf(50_000), new_generation()), (shelf(20), new_generation())
    close, far = around(50_000, 0.2, 1), around(20, 3.0, 2)
    large.put(of_large, close)
    small.put(of_small, far)

    assert best_first(small.nearest(of_small)) == small.exact(far, 10)
    assert len(set(large.nearest(of_large)) & set(large.exact(close, 12))) >= 9
    large.run(large.store.database.close())  # a connection reports its statistics when it ends
    with psycopg.connect(url, autocommit=True) as connection:
        scans = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname LIKE '%hnsw%'"
        eventually(lambda: connection.execute(scans).fetchall() == [(1,)], 10)
