import pytest

from tests.support.api import events_in, refusal
from tests.support.shop import ABOUT_DELIVERY, ABOUT_RETURNS
from tests.support.tiny_model import write_tiny_reranker

RUN = "/admin/rag/experiments/run"


@pytest.mark.ac(25, 47, 49)
def test_an_experiment_shows_hits_prompt_and_reply_and_leaves_no_session(shop, model):
    report = shop.lab(ABOUT_RETURNS, topK=2)

    best, second = report["results"]
    assert (best["source"], set(best["parts"])) == ("returns.md", {"bm25", "bestSentence", "vectors"})
    assert report["confidence"] == best["score"] > second["score"]
    assert all(content in report["finalPrompt"] for _, content in model.last_messages)
    assert (report["reply"], report["model"]) == ("Scripted reply [1]", "scripted")
    assert min(report["usage"]["promptTokens"], report["latencyMs"]) > 0
    assert shop.read("/admin/sessions")["total"] == 0


@pytest.mark.ac(48)
@pytest.mark.parametrize("generate", [True, False])
def test_an_experiment_streams(shop, model, generate):
    body = {"query": ABOUT_DELIVERY, "generate": generate}
    response = shop.request("POST", "/admin/rag/experiments/stream", json=body)

    (first, found), *deltas, (last, final) = events_in(response.text.splitlines())

    assert (first, last, found["results"]) == ("retrieval", "final", final["results"])
    assert "".join(data["delta"] for _, data in deltas) == final.get("reply", "")
    assert len(model.streamed) == bool(deltas) == generate


@pytest.mark.ac(64)
def test_an_experiment_searches_only_the_bases_that_it_names(server, quoting_shop):
    other = quoting_shop.new_base()
    quoting_shop.index("other.txt", "Return an order at the counter.", other)
    assert {r["source"] for r in quoting_shop.lab(ABOUT_RETURNS, kbIds=[other])["results"]} == {"other.txt"}
    assert refusal(server.new_tenant().request("POST", RUN, json={"query": "x", "kbIds": [other]}))[0] == 404


def test_a_model_that_is_down_leaves_the_hits_to_look_at(shop, model):
    model.status = 401
    report = shop.lab(ABOUT_RETURNS)
    assert (report["error"]["code"], report["results"][0]["source"]) == ("model_unavailable", "returns.md")


@pytest.mark.ac(87, 88)
def test_a_relevant_script_leads_and_a_weak_one_does_not(generating, model):
    admin = generating.new_tenant()
    product, scripts = admin.new_base(type="product"), admin.new_base(type="script")
    admin.index(
        "规格.md", "# 保修\n电热水壶的保修期是两年。\n# 容量\n电热水壶的容量是1.5升。\n# 材质\n内胆为不锈钢。", product
    )
    admin.index("话术.md", "# 保修\n亲，咱们的电热水壶保修期有两年哦，请放心。\n# 问候\n亲，欢迎光临。", scripts)

    assert admin.lab("电热水壶的保修期是多久", generate=False)["results"][0]["source"] == "规格.md"
    assert [s["source"] for s in admin.ask("电热水壶的保修期是多久")["sources"]][:2] == ["话术.md", "规格.md"]
    assert "标准话术" in model.last_messages[0][1]

    assert admin.ask("电热水壶的容量是多少")["sources"][0]["source"] == "规格.md"
    assert "标准话术" not in model.last_messages[0][1]


def test_a_reranker_decides_the_order(own_server, new_database, minilm, tmp_path):
    write_tiny_reranker(tmp_path / "reranker", minilm / "tokenizer.json")
    admin = own_server(database_url=new_database(), reranker_model=tmp_path / "reranker").start().new_tenant()
    admin.index("short.txt", "Kettle warranty.")
    admin.index("long.txt", "The warranty papers come in the box with all the rest.")

    report = admin.lab("kettle warranty")

    assert report["retrieval"][-1] == "reranker"
    assert [(r["source"], r["parts"]["reranker"]) for r in report["results"]] == [("long.txt", 14), ("short.txt", 5)]
    assert report["results"][0]["score"] > report["results"][1]["score"]
