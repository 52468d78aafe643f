from concurrent.futures import ThreadPoolExecutor
from threading import Event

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


def test_a_retry_takes_the_place_of_an_attempt_that_failed(shop, model):
    model.status = 500
    assert shop.chat(ABOUT_RETURNS, "s", key="k").status_code == 503
    model.status = 200

    answer = shop.ask(ABOUT_RETURNS, "s", key="k")

    assert shop.transcript("s") == [("user", ABOUT_RETURNS, "success"), ("assistant", answer["reply"], "success")]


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
