from datetime import UTC, datetime
from urllib.parse import quote

import psycopg
import pytest

from tests.support.api import refusal
from tests.support.shop import ABOUT_DELIVERY, ABOUT_RETURNS


@pytest.mark.ac(10, 11)
def test_the_same_session_id_in_another_tenant_shares_nothing(generating, shop, model):
    shop.ask(f"I am in flat 7. {ABOUT_RETURNS}", "same")
    other = generating.new_tenant()

    answer = other.ask(ABOUT_RETURNS, "same")

    assert (answer["sources"], answer["shouldTransfer"]) == ([], True)
    assert model.last_messages[1:] == [("user", ABOUT_RETURNS)]
    assert len(other.transcript("same")) == len(shop.transcript("same")) == 2


def test_a_guessed_session_id_opens_nothing(admin):
    owner = admin.new_key()
    owner.ask("hello", "s")

    for stranger in (admin.new_key(), admin.new_user("agent")):
        assert refusal(stranger.chat("hello", "s")) == (404, "sessionId")
        assert stranger.get("/ai/sessions/s").status_code == 404
        assert stranger.get("/ai/sessions/s/messages").status_code == 404
    assert admin.chat("hello", "s").status_code == 404  # a supervisor reads, but does not speak for the customer
    assert owner.read("/ai/sessions/s")["messageCount"] == admin.read("/ai/sessions/s")["messageCount"] == 2


def test_a_session_is_closed_to_all_but_its_verified_customer(server, admin):
    admin.ask("hello", "s")
    admin.ask("hello", "s", customer="c-1", key="k")

    for customer in ("c-2", None):
        assert refusal(admin.chat("hello", "s", customer=customer, key="k")) == (403, "metadata.customerId")
    with psycopg.connect(server.settings["database_url"]) as connection:
        for table in ("sessions", "messages", "traces"):
            named = connection.execute(f"SELECT DISTINCT customer_id FROM {table} WHERE tenant_id = %s", [admin.tenant])
            assert named.fetchall() == [("c-1",)]


@pytest.mark.parametrize("id", ["微信:oX-9_a", "a b?c#d", "100%25", "x'; DROP TABLE sessions;--"])
def test_any_accepted_session_id_can_be_read_back(admin, id):
    admin.ask("hello", id)
    assert admin.read(f"/ai/sessions/{quote(id, safe='')}")["id"] == id


def test_messages_are_polled_after_the_last_one_seen(quoting_shop):
    seen = quoting_shop.ask(ABOUT_RETURNS, "s")["metadata"]["messageId"]
    answer = quoting_shop.ask(ABOUT_DELIVERY, "s")

    question, reply = quoting_shop.read("/ai/sessions/s/messages", after=seen)["items"]

    assert (question["content"], reply["content"]) == (ABOUT_DELIVERY, answer["reply"])
    assert reply["sources"] == answer["sources"]


@pytest.mark.ac(27)
def test_sessions_are_listed_by_status_time_and_customer(server, admin):
    admin.ask("hello", "old")
    with psycopg.connect(server.settings["database_url"]) as connection:
        connection.execute(
            "UPDATE sessions SET created_at = '2020-01-01Z', updated_at = '2020-01-02Z' WHERE tenant_id = %s",
            [admin.tenant],
        )
    began = datetime.now(UTC).isoformat()
    admin.ask("hello", "new", customer="c-1")
    admin.ask("thanks", "new", customer="c-1")

    def listed(**query):
        return [(s["id"], s["status"], s["messageCount"]) for s in admin.read("/admin/sessions", **query)["items"]]

    new, old = ("new", "active", 4), ("old", "ended", 2)
    assert listed() == [new, old]
    assert listed(status="ended") == listed(end_time=began) == listed(page=2, pageSize=1) == [old]
    assert listed(status="active") == listed(start_time=began) == listed(customerId="c-1") == [new]
    assert refusal(admin.get("/admin/sessions", start_time="2020-01-01T00:00:00")) == (400, "start_time")


@pytest.mark.ac(28)
def test_a_session_shows_the_steps_of_each_turn(shop):
    answer = shop.ask(ABOUT_RETURNS, "s")

    [trace] = shop.read("/admin/sessions/s")["trace"]

    assert trace["messageId"] == answer["metadata"]["messageId"]
    assert [(step["step"], step["name"], step["status"]) for step in trace["steps"]] == [
        (1, "input_scan", "success"),
        (3, "intent_match", "success"),
        (4, "memory_load", "success"),
        (5, "query_rewrite", "skipped"),
        (6, "retrieval", "success"),
        (7, "ranking", "success"),
        (8, "prompt_build", "success"),
        (9, "generation", "success"),
        (10, "output_filter", "success"),
        (11, "confidence", "success"),
        (12, "save", "success"),
    ]
    retrieval = trace["steps"][4]
    assert retrieval["output"]["hits"][0]["segmentId"] == answer["sources"][0]["segmentId"]
    assert retrieval["duration_ms"] > 0
