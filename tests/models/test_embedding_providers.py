import asyncio
import zlib
from importlib.util import find_spec
from threading import Event

import numpy as np
import psycopg
import pytest

from infrastructure.embeddings.onnx_embedder import OnnxEmbedder
from infrastructure.embeddings.profile import Profile
from tests.support.api import refusal
from tests.support.shop import ABOUT_RETURNS, RETURNS
from tests.support.waiting import eventually

CONFIG = "/admin/embedding/config"
BY_MEANING = "Is my water boiler guaranteed if it breaks?"


@pytest.fixture(scope="module")
def real_model(minilm):
    return OnnxEmbedder("minilm", minilm / "onnx/model_quantized.onnx", Profile(max_tokens=256))


@pytest.fixture
def vendor(site, real_model):
    """Serves the real model with its dimensions shuffled by the model's name: equal size, another space."""
    site.gate, site.weights = Event(), ""
    site.gate.set()

    def vectors(sent):
        if any("warranty against" in text for text in sent["input"]):
            site.gate.wait()
        order = np.random.default_rng(zlib.crc32((sent["model"] + site.weights).encode())).permutation(384)
        return np.array(asyncio.run(real_model.embed_passages(sent["input"])))[:, order].tolist()

    def as_openai(sent):
        return {"data": [{"index": index, "embedding": vector} for index, vector in enumerate(vectors(sent))][::-1]}

    site.pages = {"/v1/embeddings": as_openai, "/api/embed": lambda sent: {"embeddings": vectors(sent)}}
    yield site
    site.gate.set()


def choice(vendor, provider="openai", model="first", **config):
    url = vendor.url + ("/v1" if provider == "openai" else "")
    return {"provider": provider, "config": {"baseUrl": url, "model": model, **config}}


def index_of(admin):
    return admin.read(CONFIG)["index"]


def switch(admin, body):
    admin.ok("PUT", CONFIG, json=body)
    eventually(lambda: (index := index_of(admin))["building"] is None and index["vectorCount"] == index["segmentCount"])


def finds_by_meaning(admin):
    found = admin.lab(BY_MEANING, generate=False)
    return any(r["headings"] == ["Warranty"] and r["parts"].get("vectors", 0) > 0.5 for r in found["results"][:1])


@pytest.mark.ac(29, 30, 31, 38, 39, 40)
@pytest.mark.fault(11)
@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_an_embedding_server_is_chosen_while_running(shop, vendor, provider):
    assert provider in [listed["name"] for listed in shop.read("/admin/embedding/providers")["items"]]

    switch(shop, choice(vendor, provider, batchSize=3, apiKey="vendor-secret"))

    shown = shop.read(CONFIG)
    assert (shown["provider"], shown["config"]["apiKey"], shown["index"]["serving"]) == (provider, "********", "first")
    assert finds_by_meaning(shop)
    assert {authorization for _, authorization, _ in vendor.requests} == {"Bearer vendor-secret"}
    assert max(len(sent["input"]) for _, _, sent in vendor.requests) == 3
    assert {type(text) for _, _, sent in vendor.requests for text in sent["input"]} == {str}


@pytest.mark.fault(13)
def test_changing_the_model_mid_job_never_mixes_vectors_and_search_goes_on(generating, shop, vendor):
    before = index_of(shop)["serving"]
    vendor.gate.clear()

    for model in ("first", "second"):
        shop.ok("PUT", CONFIG, json=choice(vendor, model=model))
        eventually(lambda m=model: any(s["model"] == m and "warranty against" in str(s) for _, _, s in vendor.requests))
        assert (index_of(shop)["serving"], index_of(shop)["building"]) == (before, model)
        assert finds_by_meaning(shop)
    vendor.gate.set()

    eventually(lambda: finds_by_meaning(shop) is True and index_of(shop)["serving"] == "second")
    assert finds_by_meaning(shop)
    with psycopg.connect(generating.settings["database_url"], autocommit=True) as connection:
        left = "SELECT count(DISTINCT generation_id), count(*) FROM vectors WHERE tenant_id = %s"
        eventually(lambda: connection.execute(left, [shop.tenant]).fetchone() == (1, 5))


@pytest.mark.fault(13)
def test_another_model_behind_the_same_name_is_noticed_on_saving(shop, vendor):
    switch(shop, choice(vendor))
    vendor.weights = "retrained"
    assert not finds_by_meaning(shop)

    switch(shop, choice(vendor))

    assert finds_by_meaning(shop)
    assert index_of(shop)["languages"] == ["en"]


def test_a_text_that_the_server_refuses_fails_its_document_and_holds_up_no_other(shop, vendor):
    serve = vendor.pages["/v1/embeddings"]
    vendor.pages["/v1/embeddings"] = lambda sent: (400, {}, b"") if "包邮" in str(sent) else serve(sent)

    shop.ok("PUT", CONFIG, json=choice(vendor))

    eventually(lambda: index_of(shop)["serving"] == "first")
    [failed] = shop.read("/admin/kb/documents", status="failed")["items"]
    assert failed["name"] == "配送.md"
    assert "HTTP 400" in failed["error"]


@pytest.mark.ac(26, 32)
def test_while_the_server_is_down_keywords_serve_and_uploads_are_caught_up(shop, vendor):
    switch(shop, choice(vendor))
    pages, vendor.pages = vendor.pages, {}

    answer = shop.ask(ABOUT_RETURNS)
    assert (answer["shouldTransfer"], answer["metadata"]["unavailable"]) == (False, ["vectors"])
    shop.index("hours.txt", "The shop opens at nine.")
    assert "HTTP 403" in index_of(shop)["trouble"]

    vendor.pages = pages
    switch(shop, choice(vendor) | {"onFailure": "error"})
    assert (index_of(shop)["vectorCount"], index_of(shop)["trouble"]) == (6, None)
    vendor.pages = {}
    assert (
        shop.chat(ABOUT_RETURNS).json()["code"] == shop.lab(ABOUT_RETURNS)["error"]["code"] == "embedding_unavailable"
    )


@pytest.mark.ac(32)
def test_a_fallback_must_serve_the_same_model_and_then_stands_in(shop, vendor):
    other = choice(vendor) | {"fallback": choice(vendor, "ollama", "second")}
    assert refusal(shop.request("PUT", CONFIG, json=other)) == (400, "fallback")
    switch(shop, choice(vendor) | {"fallback": choice(vendor, "ollama")})

    del vendor.pages["/v1/embeddings"]

    assert finds_by_meaning(shop)


@pytest.mark.ac(40, 41)
def test_a_model_is_tried_and_one_that_fails_is_not_saved(shop, vendor):
    assert shop.ok("POST", "/admin/embedding/test")["dimensions"] == 384
    vendor.pages["/v1/embeddings"] = lambda _: {"data": []}

    tried = shop.ok("POST", "/admin/embedding/test", json=choice(vendor))

    assert (tried["success"], tried["error"]) == (False, "The embedding server did not send one vector for each text.")
    assert refusal(shop.request("PUT", CONFIG, json=choice(vendor))) == (400, "config")
    assert shop.read(CONFIG)["isServerDefault"] is True


def test_only_the_operator_names_models_on_the_servers_disk(server, admin, minilm):
    operator, local = server.root.naming(admin.tenant), {"provider": "onnx", "config": {"model": str(minilm)}}
    assert admin.request("PUT", CONFIG, json=local).status_code == 403
    assert operator.ok("PUT", CONFIG, json=local)["isServerDefault"] is False

    torch = {"provider": "sentence-transformers", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}}
    said = operator.request("POST", "/admin/embedding/test", json=torch).text
    assert ('"dimensions":384' if find_spec("sentence_transformers") else "casewright[sentence-transformers]") in said


@pytest.mark.ac(22, 26)
def test_the_vector_store_is_switched_by_configuration(own_server, new_database, site):
    server = own_server(database_url=new_database()).start()
    admin = server.new_tenant()
    admin.index("returns.md", RETURNS)

    server.stop()
    admin = admin.at(server.start(vector_store="qdrant"))
    eventually(lambda: finds_by_meaning(admin) and index_of(admin)["building"] is None)
    assert list((server.folder / "data/qdrant/collection").iterdir())

    server.stop()
    admin = admin.at(server.start(qdrant_url=site.url))
    found = admin.lab(ABOUT_RETURNS)
    assert (found["unavailable"], found["results"][0]["source"]) == (["vectors"], "returns.md")
    assert admin.read("/ai/health")["checks"]["qdrant"]["status"] == "down"
