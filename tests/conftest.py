from uuid import uuid4

import psycopg
import pytest
from hypothesis import settings
from psycopg.conninfo import make_conninfo

from infrastructure.embedded.postgres import embedded_postgres
from infrastructure.embeddings.model_files import ModelFiles
from tests.support import shop as knowledge
from tests.support.scripted_model import MODEL_KEY, ScriptedModel
from tests.support.server import Server
from tests.support.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with embedded_postgres(tmp_path_factory.mktemp("cluster"), "conda-forge", print) as url:
        yield url


@pytest.fixture(scope="session")
def new_database(postgres):
    def create():
        name = f"test_{uuid4().hex}"
        with psycopg.connect(postgres, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return make_conninfo(postgres, dbname=name)

    return create


@pytest.fixture(scope="session")
def minilm():
    files = ModelFiles("Xenova/all-MiniLM-L6-v2")
    return (files.on_disk() or files.download()).parents[1]


@pytest.fixture(scope="session")
def server(tmp_path_factory, new_database, minilm):
    """No chat model. Tests share it, each in tenants of its own."""
    server = Server(
        tmp_path_factory.mktemp("quoting"), database_url=new_database(), embedding_model="Xenova/all-MiniLM-L6-v2"
    )
    yield server.start()
    server.stop()


@pytest.fixture(scope="session")
def scripted_model():
    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture
def model(scripted_model):
    scripted_model.reset()
    return scripted_model


@pytest.fixture(scope="session")
def generating(tmp_path_factory, new_database, minilm, scripted_model):
    server = Server(
        tmp_path_factory.mktemp("generating"),
        database_url=new_database(),
        database_pool_size=5,
        embedding_model=minilm,
        llm_base_url=scripted_model.url,
        llm_model="scripted",
        llm_api_key=MODEL_KEY,
        allowed_private_hosts="127.0.0.1",
        history_tokens=400,
        heartbeat_seconds=0.3,
    )
    yield server.start()
    server.stop()


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def own_server(tmp_path, minilm):
    """Makes servers that the test may stop, kill and reconfigure."""
    servers = []

    def make(*arguments, **settings):
        servers.append(Server(tmp_path / str(len(servers)), *arguments, **{"embedding_model": minilm, **settings}))
        return servers[-1]

    yield make
    for server in servers:
        server.stop()


@pytest.fixture
def admin(server):
    return server.new_tenant()


@pytest.fixture
def quoting_shop(admin):
    return _stocked(admin)


@pytest.fixture
def shop(generating, model):
    return _stocked(generating.new_tenant())


def _stocked(admin):
    admin.index("returns.md", knowledge.RETURNS)
    admin.index("配送.md", knowledge.DELIVERY)
    return admin
