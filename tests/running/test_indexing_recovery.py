import shutil

import psycopg
import pytest

from tests.support.shop import ABOUT_RETURNS, RETURNS
from tests.support.tiny_model import write_tiny_model
from tests.support.waiting import eventually

LONG = "\n\n".join(f"# Clause {n}\n\n" + f"Item {n} may be exchanged at the counter. " * 8 for n in range(700))


def document(admin):
    return admin.read("/admin/kb/documents")["items"][0]


def stored(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchall()


@pytest.mark.fault(14)
def test_jobs_whose_worker_was_killed_finish_without_duplicates(own_server, new_database):
    url = new_database()
    server = own_server(database_url=url).start()
    admin = server.new_tenant()
    embedding = admin.upload("long.md", LONG).json()
    eventually(lambda: 20 < document(admin)["progress"] < 100)
    with psycopg.connect(url) as holder:
        holder.execute("LOCK segments IN SHARE MODE")  # so that the second job is caught before it can write
        reading = admin.upload("returns.md", RETURNS, admin.new_base()).json()
        eventually(lambda: document(admin)["status"] == "processing")
        server.kill()

    admin = admin.at(server.start())

    assert [admin.finished(job)["segmentCount"] for job in (embedding, reading)] == [700, 3]
    assert stored(url, "SELECT count(*), count(DISTINCT content), (SELECT count(*) FROM vectors) FROM segments") == [
        (703,) * 3
    ]


def test_without_the_embedding_model_keywords_serve_until_it_is_there(own_server, new_database, site, tmp_path, minilm):
    server = own_server(database_url=new_database(), embedding_model="", HF_ENDPOINT=site.url, HF_HOME=tmp_path / "hub")
    admin = server.start().new_tenant()
    admin.index("returns.md", RETURNS)

    eventually(lambda: "bge-small-zh-v1.5 cannot be downloaded: 403" in server.output)
    health = admin.read("/ai/health")
    assert health["status"] == "degraded"
    for said in (server.output, health["checks"]["embedding"]["message"]):
        assert "HF_ENDPOINT" in said
        assert "CASEWRIGHT_EMBEDDING_MODEL" in said
    answer = admin.ask(ABOUT_RETURNS)
    assert (answer["metadata"]["retrieval"], answer["shouldTransfer"]) == (["keywords"], False)

    server.stop()
    admin = admin.at(server.start(embedding_model=tmp_path / "model"))
    assert document(admin)["vectorCount"] == 0
    shutil.copytree(minilm, tmp_path / "model")

    eventually(lambda: document(admin)["vectorCount"] == 3)
    assert admin.read("/ai/health")["status"] == "ok"
    assert admin.ask(ABOUT_RETURNS)["metadata"]["retrieval"] == ["keywords", "vectors"]


def test_a_new_embedding_model_replaces_the_old_ones_vectors(own_server, new_database, tmp_path, minilm):
    url = new_database()
    server = own_server(database_url=url).start()
    admin = server.new_tenant()
    admin.index("returns.md", RETURNS)
    write_tiny_model(tmp_path / "tiny", minilm / "tokenizer.json", "BAAI/bge-small-zh-v1.5")

    server.stop()
    admin = admin.at(server.start(embedding_model=tmp_path / "tiny"))

    assert admin.ask(ABOUT_RETURNS)["sources"]
    eventually(lambda: admin.read("/admin/embedding/config")["index"]["serving"] == "tiny")
    generations = "SELECT vector_dims(embedding) FROM vectors"
    eventually(lambda: stored(url, generations) == [(24,)] * 3)


@pytest.mark.parametrize(
    ("limit", "said"), [({"parse_seconds": 0.01}, "0.01 seconds"), ({"parse_megabytes": 30}, "30 MB")]
)
def test_a_file_past_the_parsers_limits_fails_its_job_and_no_more(own_server, new_database, limit, said):
    admin = own_server(database_url=new_database(), **limit).start().new_tenant()

    job = admin.finished(admin.upload("long.md", LONG * 20).json())

    assert job["status"] == "failed"
    assert said in job["error"]
    assert admin.read("/ai/health")["status"] == "ok"
