import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.conversations.history import Memory
from domain.models.chat import Utterance
from tests.support.scripted_model import DROP
from tests.support.shop import ABOUT_DELIVERY, ABOUT_RETURNS
from tests.support.waiting import eventually

REPLY = "Scripted reply [1]"

utterances = st.lists(
    st.builds(Utterance, st.sampled_from(["user", "assistant"]), st.sampled_from("abc好")), max_size=10
)


def is_subsequence(some, whole):
    remaining = iter(whole)
    return all(item in remaining for item in some)


@given(utterances, utterances)
def test_a_merge_keeps_both_histories_in_their_order(stored, callers):
    merged = Memory("", tuple(stored)).merged_with(callers, "now").messages
    assert is_subsequence(stored, merged)
    assert is_subsequence(callers, merged)


@given(utterances, st.integers(0, 10), st.integers(0, 10))
def test_a_caller_that_repeats_what_is_stored_adds_nothing(stored, start, end):
    memory = Memory("", tuple(stored))
    assert memory.merged_with([*stored[start:end], Utterance("user", " now ")], "now") == memory


@given(st.text(max_size=900), st.lists(st.text(min_size=1, max_size=400), max_size=12), st.integers(100, 500))
def test_memory_fits_its_budget_and_keeps_the_newest(summary, texts, budget):
    kept = Memory(summary, tuple(Utterance("user", text) for text in texts)).within(budget)
    assert kept.tokens <= budget
    assert len(kept.messages) >= min(len(texts), 1)
    assert all(text.startswith(m.content) for text, m in zip(texts[::-1], kept.messages[::-1], strict=False))


@pytest.mark.ac(13, 14)
def test_only_rounds_that_succeeded_are_remembered(shop, model):
    shop.ask(ABOUT_RETURNS, "s")
    model.script = ["Half ", DROP]
    shop.chat(ABOUT_DELIVERY, "s")
    model.reset()

    shop.ask("How long is the kettle warranty?", "s")

    assert model.last_messages[1:-1] == [("user", ABOUT_RETURNS), ("assistant", REPLY)]


@pytest.mark.ac(15)
def test_the_callers_history_is_merged_with_the_stored_one(shop, model):
    shop.ask(ABOUT_RETURNS, "s")
    history = [
        ("assistant", "Welcome!"),
        ("user", f" {ABOUT_RETURNS}\n"),
        ("assistant", REPLY),
        ("user", "Said to a person."),
        ("assistant", "A person's answer."),
        ("user", ABOUT_DELIVERY),
    ]

    shop.ask(ABOUT_DELIVERY, "s", history=[{"role": role, "content": content} for role, content in history])

    assert model.last_messages[1:-1] == [("user", "…"), history[0], ("user", ABOUT_RETURNS), *history[2:5]]
    assert len(shop.transcript("s")) == 4


@pytest.mark.ac(13)
def test_a_long_session_is_carried_by_a_running_summary(shop, model):
    model.script, model.whole = ["A long reply. " * 12], "Order 4711 is the subject."
    shop.ask(f"About order 4711: {ABOUT_RETURNS}", "s")
    for _ in range(4):
        shop.ask(ABOUT_RETURNS, "s")
    assert eventually(lambda: shop.read("/admin/sessions/s")["summary"]) == model.whole
    assert "About order 4711" in model.completed[0]["messages"][-1]["content"]

    shop.ask(ABOUT_RETURNS, "s")

    *earlier, (_, asked) = model.last_messages
    assert asked.startswith("<summary>Order 4711 is the subject.</summary>")
    assert "4711" not in str(earlier)
    assert earlier[-1] == ("assistant", model.script[0])

    for _ in range(4):
        shop.ask(ABOUT_RETURNS, "s")
    eventually(lambda: any(f"<summary>{model.whole}" in call["messages"][-1]["content"] for call in model.completed))
