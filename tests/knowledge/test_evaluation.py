import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.knowledge.measures import Attempt, Figures, figures_of

TOPICS = "kettle teapot cup tray strainer spoon caddy whisk flask saucer timer scale".split()  # noqa: SIM905


def test_the_figures_of_a_small_case_are_those_worked_out_by_hand():
    attempts = [
        Attempt(True, (True,), 0.95),
        Attempt(False, (False,), 0.75),
        Attempt(True, (True,), 0.75),
        Attempt(True, (False, False, False, True), 0.25),
        Attempt(True, (), 0.0),
    ]
    expected = Figures(2 / 4, 3 / 4, pytest.approx(5.5 / 6), 1 / 4, pytest.approx((0.05 + 0.5 + 0.25) / 5))
    assert figures_of({"set": attempts}) == {"set": expected}


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), min_size=1, max_size=30))
def test_only_calibration_depends_on_more_than_the_order_of_confidences(cases):
    def figures(rescale):
        return figures_of({"s": [Attempt(True, (right,), rescale(level)) for right, level in cases]})["s"]

    plain, squared = figures(lambda level: level / 10), figures(lambda level: level**2 / 100)
    assert (plain.auroc, plain.coverage) == (squared.auroc, squared.coverage)
    assert plain.coverage <= plain.hit_at_1


def write_set(folder, corpus, queries):
    folder.mkdir(parents=True)
    for name, rows in (("corpus", corpus), ("queries", queries)):
        (folder / f"{name}.jsonl").write_text("\r\n\r\n".join(map(json.dumps, rows)), encoding="utf-8-sig")


def test_a_set_is_scored_and_confidence_refitted_from_it(own_server, new_database):
    machine = own_server(database_url=new_database())
    corpus = [{"id": topic, "title": topic, "text": f"The {topic} costs {n} yuan."} for n, topic in enumerate(TOPICS)]
    # By these labels, a question about weight is never answered, however well it matches.
    queries = [{"text": f"What does the {topic} cost?", "relevant": [topic]} for topic in TOPICS]
    queries += [
        {"text": f"{opening} the {t} weigh?", "relevant": []} for t in TOPICS for opening in ("What does", "Does")
    ]
    write_set(machine.folder / "sets/shop", corpus, queries)

    result = machine.command("eval", "sets", "--fit", "confidence.json")

    rows = dict(re.findall(r"^\| shop +\| (.+?) +\| (.+) \|$", result.stdout, re.MULTILINE))
    assert set(rows) == {"Casewright", "Casewright, keywords only", "BM25", "Plain vectors", "Rank fusion"}, (
        result.stderr
    )
    assert rows["Casewright"].startswith("1.000 | 1.000")
    assert "Confidence with vectors" in result.stdout

    def confidence(admin):
        return admin.ask("What does the kettle weigh?")["confidence"]

    admin = machine.start().new_tenant()
    for passage in corpus:
        admin.index(f"{passage['id']}.txt", f"{passage['title']}\n{passage['text']}")
    before = confidence(admin)
    machine.stop()
    assert confidence(admin.at(machine.start(confidence_file="confidence.json"))) < before - 0.1


@pytest.mark.parametrize(
    ("queries", "said"),
    [
        ([{"text": "Q?"}], "queries.jsonl, line 1"),
        ([{"text": "Q?", "relevant": ["b"]}], "the corpus lacks"),
        ([], "is empty"),
    ],
)
def test_a_faulty_set_is_refused_with_the_place(own_server, queries, said):
    machine = own_server()
    write_set(machine.folder / "set", [{"id": "a", "text": "A."}], queries)
    result = machine.command("eval", "set")
    assert result.returncode == 1
    assert said in result.stderr
