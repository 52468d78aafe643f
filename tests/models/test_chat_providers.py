from threading import Event

import psycopg
import pytest

from tests.support.api import refusal
from tests.support.scripted_model import MODEL_KEY, chunk
from tests.support.shop import ABOUT_RETURNS

CONFIG = "/admin/llm/config"


@pytest.fixture
def choose(shop, model):
    def choose(provider="vllm", fallback=None, calls=None, **config):
        own = {"baseUrl": model.url, "model": f"own-{shop.tenant}", "apiKey": "tenant-secret"}
        second = fallback and {"provider": "ollama", "config": {"baseUrl": model.url, "model": fallback}}
        body = {"provider": provider, "config": own | config, "fallback": second, "callsPerMinute": calls}
        return shop.ok("PUT", CONFIG, json=body)

    return choose


@pytest.mark.ac(42)
def test_providers_are_listed_with_their_parameters(admin):
    providers = {provider["name"]: provider for provider in admin.read("/admin/llm/providers")["items"]}
    assert {"openai", "deepseek", "qwen", "ollama", "vllm", "azure", "langchain"} < set(providers)
    assert [p["name"] for p in providers["deepseek"]["parameters"] if p["required"] and not p["default"]] == ["model"]


@pytest.mark.ac(43, 44)
@pytest.mark.fault(10)
def test_a_tenants_choice_takes_effect_at_once_and_for_it_alone(generating, shop, model, choose):
    assert shop.read(CONFIG)["config"] == {"model": "scripted"}

    choose(model="mine", extraBody={"enable_thinking": False, "stream_options": None})

    assert shop.ask(ABOUT_RETURNS)["metadata"]["model"] == "mine"
    assert model.authorization == "Bearer tenant-secret"
    sent = {name: value for name, value in model.streamed[-1].items() if name != "messages"}
    assert sent == {"model": "mine", "stream": True, "max_tokens": 2048, "enable_thinking": False}
    assert generating.new_tenant().ask("hello")["metadata"]["model"] == "scripted"
    shop.ok("DELETE", CONFIG)
    assert shop.ask(ABOUT_RETURNS)["metadata"]["model"] == "scripted"


@pytest.mark.ac(43)
def test_a_secret_is_encrypted_masked_kept_and_never_sent_elsewhere(generating, shop, model, choose, site):
    shown = choose()
    assert shown["config"]["apiKey"] == "********"
    with psycopg.connect(generating.settings["database_url"]) as connection:
        assert "tenant-secret" not in str(connection.execute("SELECT * FROM model_settings").fetchall())

    shop.ok("PUT", CONFIG, json=shown | {"config": shown["config"] | {"model": "another"}})
    shop.ask(ABOUT_RETURNS)
    assert model.authorization == "Bearer tenant-secret"

    assert refusal(shop.request("PUT", CONFIG, json=shown | {"callsPerMinut": 1})) == (400, "callsPerMinut")
    moved = {"provider": "vllm", "config": shown["config"] | {"baseUrl": site.url}}
    assert refusal(shop.request("PUT", CONFIG, json=moved)) == (400, "config.apiKey")
    assert refusal(shop.request("POST", "/admin/llm/test", json=moved)) == (400, "config.apiKey")
    assert site.requests == []


def test_the_servers_own_key_cannot_be_borrowed(shop, model, choose):
    borrowed = {
        "provider": "openai-compatible",
        "config": {"baseUrl": model.url, "model": "dear", "apiKey": "********"},
    }
    assert refusal(shop.request("PUT", CONFIG, json=borrowed)) == (400, "config.apiKey")
    choose("openai-compatible", apiKey="")
    shop.ask(ABOUT_RETURNS)
    assert model.authorization is None
    assert MODEL_KEY not in shop.get(CONFIG).text


@pytest.mark.parametrize(
    ("provider", "config", "field"),
    [
        ("nobody", {}, "provider"),
        ("deepseek", {}, "config.model"),
        ("deepseek", {"model": "m", "temprature": 1}, "config.temprature"),
        ("deepseek", {"model": "m", "retries": 99}, "config.retries"),
        ("deepseek", {"model": "m", "inputPrice": "NaN"}, "config.inputPrice"),
        ("deepseek", {"model": "m", "apiKey": "a\nb"}, "config.apiKey"),
        ("deepseek", {"model": "m", "baseUrl": "api.example"}, "config.baseUrl"),
    ],
)
def test_a_wrong_choice_is_refused_by_field(admin, provider, config, field):
    assert refusal(admin.request("PUT", CONFIG, json={"provider": provider, "config": config})) == (400, field)
    assert admin.read(CONFIG)["provider"] is None


@pytest.mark.ac(45, 46)
def test_a_model_is_tried_and_a_failure_explained(shop, model):
    tried = shop.ok("POST", "/admin/llm/test")
    assert (tried["success"], tried["response"]) == (True, "Scripted reply [1]")
    assert tried["usage"]["completionTokens"] > 0

    model.status = 404
    draft = {"provider": "vllm", "config": {"baseUrl": model.url, "model": "missing", "apiKey": "its-secret"}}
    tried = shop.ok("POST", "/admin/llm/test", json=draft)
    assert tried["success"] is False
    assert "HTTP 404: check the model's name" in tried["error"]
    assert "Incorrect key: Bearer ***" in tried["error"]


def test_azure_has_its_own_address_header_and_limit(shop, model, choose):
    choose("azure", baseUrl=model.url.removesuffix("/v1"), model="gpt")
    shop.ask(ABOUT_RETURNS)
    assert model.request.path_qs == "/openai/deployments/gpt/chat/completions?api-version=2024-10-21"
    assert (model.request.headers["api-key"], model.streamed[-1]["max_completion_tokens"]) == ("tenant-secret", 2048)


def test_the_operator_may_name_any_langchain_model(generating, shop, model):
    arguments = {"base_url": model.url, "model": "through-langchain", "api_key": "its-key"}
    body = {
        "provider": "langchain",
        "config": {"class": "langchain_openai:ChatOpenAI", "model": "lc", "arguments": arguments},
    }
    assert shop.request("PUT", CONFIG, json=body).status_code == 403
    operator = generating.root.naming(shop.tenant)

    assert "its-key" not in operator.request("PUT", CONFIG, json=body).text
    assert shop.ask(ABOUT_RETURNS)["reply"] == "Scripted reply [1]"
    assert model.streamed[-1]["model"] == "through-langchain"

    body["config"]["class"] = "pathlib:Path"
    assert "not a langchain-core chat model" in operator.ok("POST", "/admin/llm/test", json=body)["error"]


@pytest.mark.ac(50)
def test_the_lab_can_name_a_provider_that_was_set_up(shop, choose):
    choose("qwen", model="first")
    choose("deepseek", model="second")
    used = [shop.lab(ABOUT_RETURNS, llm_provider=name)["model"] for name in ("qwen", None, "openai-compatible")]
    assert used == ["first", "second", "scripted"]
    body = {"query": "x", "llm_provider": "azure"}
    assert refusal(shop.request("POST", "/admin/rag/experiments/run", json=body)) == (400, "llm_provider")


def test_a_passing_failure_is_retried_but_not_after_the_first_word(shop, model, choose):
    choose()
    model.status = lambda _: 503 if len(model.streamed) < 3 else 200
    assert shop.ask(ABOUT_RETURNS)["reply"] == "Scripted reply [1]"

    model.script = ["Half ", 0.05, chunk(error="overloaded")]
    assert shop.chat(ABOUT_RETURNS).status_code == 503
    assert len(model.streamed) == 4


def test_a_silent_model_times_out_and_the_fallback_answers(shop, model, choose):
    choose(fallback="spare", silenceSeconds=0.2)
    model.script = lambda body: ["From the spare"] if body["model"] == "spare" else [Event()]
    answer = shop.ask(ABOUT_RETURNS)
    assert (answer["reply"], answer["metadata"]["model"]) == ("From the spare", "spare")


def test_a_model_that_keeps_failing_is_given_a_rest(shop, model, choose):
    choose(fallback="spare", retries=0)
    model.status = lambda body: 200 if body["model"] == "spare" else 500
    for _ in range(7):
        shop.ask(ABOUT_RETURNS)
    assert [body["model"] == "spare" for body in model.streamed] == [False, True] * 5 + [True] * 2


def test_refused_prompts_do_not_count_against_the_model_and_an_empty_reply_goes_to_the_fallback(shop, model, choose):
    choose(fallback="spare")
    model.status = lambda body: 200 if body["model"] == "spare" else 400
    for _ in range(6):
        shop.ask(ABOUT_RETURNS)
    model.status, model.script = 200, lambda body: ["Spare"] if body["model"] == "spare" else ["<think>hm</think>"]

    assert shop.ask(ABOUT_RETURNS)["reply"] == "Spare"
    assert [body["model"] == "spare" for body in model.streamed] == [False, True] * 7


def test_a_tenant_past_its_rate_limit_is_told_when_to_return(generating, shop, choose):
    choose(calls=1)
    # Three, as the minute may turn between two of them.
    refused = [r for r in (shop.chat(ABOUT_RETURNS) for _ in range(3)) if r.status_code == 429]
    assert refused[0].json()["code"] == "rate_limited"
    assert 0 < int(refused[0].headers["Retry-After"]) <= 60
    assert generating.new_tenant().chat("hello").status_code == 200


@pytest.mark.fault(9)
def test_tokens_and_cost_are_recorded_once(shop, model, choose):
    choose(model="priced", inputPrice="2", outputPrice=8.1)
    running = [
        chunk(choices=[{"delta": {"content": "a"}}], usage={"prompt_tokens": 1000, "completion_tokens": n})
        for n in (1, 2)
    ]
    model.script = [*running, chunk(choices=[], usage={"prompt_tokens": 1000, "completion_tokens": 100})]

    for _ in range(2):
        assert shop.ask(ABOUT_RETURNS)["metadata"]["usage"]["cost"] == "0.00281"

    assert shop.read("/admin/llm/usage")["items"] == [
        {
            "model": "priced",
            "calls": 2,
            "estimatedCalls": 0,
            "promptTokens": 2000,
            "completionTokens": 200,
            "cost": "0.00562",
        }
    ]


@pytest.mark.fault(6)
def test_a_model_that_begins_inside_reasoning_shows_none_of_it(shop, model, choose):
    choose(beginsInReasoning=True)
    model.script = ["Let me think.", 0.02, "</think>\n", "Thirty days."]
    assert shop.events(ABOUT_RETURNS)[:-1] == [("message", {"delta": "Thirty days."})]
