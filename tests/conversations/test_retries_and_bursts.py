import random
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psycopg
import pytest

from tests.support.api import refusal
from tests.support.shop import ABOUT_DELIVERY, ABOUT_RETURNS
from tests.support.waiting import eventually


def test_a_retry_gets_the_first_answer_again(shop, model):
    first = shop.ask(ABOUT_RETURNS, "s", key="k")
    model.script = ["Another answer"]

    assert shop.ask(ABOUT_RETURNS, "s", key="k") == first
    assert shop.events(ABOUT_RETURNS, "s", key="k") == [("message", {"delta": first["reply"]}), ("final", first)]
    assert refusal(shop.chat(ABOUT_DELIVERY, "s", key="k")) == (409, "Idempotency-Key")
    assert (len(model.streamed), len(shop.transcript("s"))) == (1, 2)


def test_retries_that_overlap_the_first_attempt_wait_for_it(shop, model):
    model.script = ["One ", 0.3, "answer"]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: shop.ask(ABOUT_RETURNS, "s", key="k"), range(6)))
    assert answers == [answers[0]] * 6
    assert (len(model.streamed), len(shop.transcript("s"))) == (1, 2)


def test_a_retry_of_an_attempt_that_failed_is_answered_anew(shop, model):
    model.status = 500
    assert shop.chat(ABOUT_RETURNS, "s", key="k").status_code == 503
    model.status = 200

    answer = shop.ask(ABOUT_RETURNS, "s", key="k")

    assert shop.transcript("s")[1::2] == [("assistant", "", "failed"), ("assistant", answer["reply"], "success")]
    assert len(model.last_messages) == 2
    assert shop.ask(ABOUT_RETURNS, "s", key="k") == answer


@pytest.mark.fault(1)
def test_retries_that_hang_up_at_any_moment_leave_no_session_stuck(shop, model):
    model.script = ["Half", Event()]

    def hang_up(number):
        with shop.streaming(ABOUT_RETURNS, f"s{number % 2}", key="k"):
            time.sleep(random.Random(number).random() / 40)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(hang_up, range(200)))

    for session in ("s0", "s1"):
        eventually(lambda s=session: {status for _, _, status in shop.transcript(s)} == {"success", "interrupted"}, 10)


def test_a_reply_that_could_not_be_stored_is_stored_once_it_can_be(generating, shop, model):
    model.script = ["One ", go_on := Event(), "answer"]
    url = generating.settings["database_url"]
    with (
        psycopg.connect(url) as holder,
        psycopg.connect(url, autocommit=True) as other,
        shop.streaming(ABOUT_RETURNS, "s") as events,
    ):
        next(event for event in events if event[0] == "message")
        holder.execute("SELECT FROM sessions WHERE tenant_id = %s FOR UPDATE", [shop.tenant])
        go_on.set()
        cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
        eventually(lambda: other.execute(cut, [holder.info.backend_pid]).fetchall())
        assert list(events)[-1][1]["code"] == "database_unavailable"

    assert shop.ask(ABOUT_RETURNS, "s")["reply"] == "One answer"
    assert shop.transcript("s")[1] == ("assistant", "One answer", "success")


@pytest.fixture
def second_process(generating, own_server, tmp_path):
    return own_server(**generating.settings | {"data_dir": tmp_path / "second"}).start()


def test_a_burst_is_answered_in_order_across_processes(shop, model, second_process):
    go_on = Event()
    model.script = lambda body: [go_on, f"Answer {body['messages'][-1]['content'][-1]}"]
    questions = [f"{ABOUT_RETURNS} {number}" for number in range(4)]

    with ThreadPoolExecutor(4) as pool:
        for number, question in enumerate(questions):
            pool.submit((shop.at(second_process) if number % 2 else shop).ask, question, "s")
            eventually(lambda n=number: shop.get("/ai/sessions/s").json().get("messageCount") == 2 * n + 2)
        eventually(lambda: model.streamed)
        assert len(model.streamed) == 1
        go_on.set()

    expected = [
        said for n, question in enumerate(questions) for said in (("user", question), ("assistant", f"Answer {n}"))
    ]
    assert shop.transcript("s") == [(*said, "success") for said in expected]
    assert model.last_messages[1:-1] == expected[:-2]


def test_a_killed_process_does_not_keep_its_session(shop, model, second_process):
    model.script = ["Half ", Event()]
    with shop.at(second_process).streaming(ABOUT_RETURNS, "s") as events:
        next(event for event in events if event[0] == "message")
        assert shop.transcript("s")[1][2] == "sending"
        second_process.kill()
    model.script = ["Whole"]

    assert shop.ask(ABOUT_RETURNS, "s")["reply"] == "Whole"
    assert [status for _, _, status in shop.transcript("s")] == ["success", "interrupted", "success", "success"]


def test_a_server_that_stops_tells_those_it_was_answering(shop, model, second_process):
    model.script, there = ["Half ", Event()], shop.at(second_process)
    with ThreadPoolExecutor(2) as pool:
        whole, streamed = pool.submit(there.chat, ABOUT_RETURNS, "a"), pool.submit(there.events, ABOUT_RETURNS, "b")
        eventually(lambda: model.open_streams == 2)
        second_process.stop()

    assert (whole.result().status_code, whole.result().json()["code"]) == (503, "stopping")
    assert streamed.result()[-1] == ("error", whole.result().json())
    assert [shop.transcript(session)[1] for session in "ab"] == [("assistant", "Half ", "interrupted")] * 2
    assert "Traceback" not in second_process.output
