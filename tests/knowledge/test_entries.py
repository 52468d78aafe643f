from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.parsing.samples import xlsx
from tests.support.api import refusal
from tests.support.waiting import eventually

ENTRIES = "/admin/kb/entries"
HOLDING_A_DOCUMENT = """SELECT 1 FROM pg_stat_activity WHERE wait_event = 'relation' AND backend_xid IS NOT NULL"""
WAITING_FOR_A_ROW = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'transactionid'"
INVOICE = {
    "question": "可以开发票吗？",
    "similar": ["能不能给我开票", "Can I get an invoice?"],
    "answer": "可以。\n请在订单页申请。",
}


def import_file(admin, name, content):
    return admin.request("POST", f"{ENTRIES}/import", files={"file": (name, content)})


@pytest.mark.parametrize(
    "question", ["可以开发票吗", "能不能给我开票？", "can i get an INVOICE", "你好，请问可以开发票？"]
)
def test_a_sure_match_is_answered_as_written_without_the_model(shop, model, question):
    entry = shop.ok("POST", ENTRIES, json=INVOICE)

    answer = shop.ask(question)

    assert (answer["reply"], answer["confidence"], answer["metadata"]["mode"]) == (INVOICE["answer"], 1, "entry")
    assert [source["segmentId"] for source in answer["sources"]] == [entry["id"]]
    assert model.streamed == []


@pytest.mark.parametrize("question", ["你是谁", "你好", "Who are you?", "👋"])
def test_an_entry_is_found_even_if_its_question_is_all_small_words(quoting_shop, question):
    quoting_shop.ok("POST", ENTRIES, json={"question": question, "answer": "我是小茶。"})
    assert quoting_shop.ask(question)["reply"] == "我是小茶。"


@pytest.mark.parametrize(
    ("question", "near_miss"),
    [
        ("儿童可以服用这个药吗？", "孕妇可以服用这个药吗？"),
        ("会员可以退款吗？", "非会员可以退款吗？"),
        ("Can I return opened items?", "Can I return unopened items?"),
        ("Do you support C++?", "Do you support C#?"),
        ("Does it work at -5 degrees?", "Does it work at 5 degrees?"),
    ],
)
def test_a_near_miss_is_only_evidence_for_the_model_and_may_have_its_own_entry(shop, model, question, near_miss):
    shop.ok("POST", ENTRIES, json={"question": question, "answer": "Yes."})

    assert shop.ask(near_miss)["metadata"]["mode"] == "generated"
    assert f"{question}\nYes." in model.last_messages[-1][1]

    shop.ok("POST", ENTRIES, json={"question": near_miss, "answer": "No."})
    assert [shop.ask(asked)["reply"] for asked in (question, near_miss)] == ["Yes.", "No."]


def test_entries_can_change_while_their_vectors_are_being_written(server, admin):
    table = b"question,answer\nIs there a sale?,Yes\n"
    url = server.settings["database_url"]
    with (
        ThreadPoolExecutor(1) as pool,
        psycopg.connect(url, autocommit=True) as watcher,
        psycopg.connect(url) as holder,
    ):
        admin.index("first.txt", "So that the vector index exists.")
        holder.execute("LOCK sentence_vectors IN SHARE MODE")  # catches the job in the middle of its write
        import_file(admin, "faq.csv", table)
        eventually(lambda: watcher.execute(HOLDING_A_DOCUMENT).fetchall())
        again = pool.submit(import_file, admin, "faq.csv", table)
        eventually(lambda: watcher.execute(WAITING_FOR_A_ROW).fetchall())

    assert again.result().json()["replaced"] == 1
    assert admin.finished(again.result().json())["status"] == "completed"
    assert "deadlock" not in server.output


def test_importing_does_not_revive_a_disabled_entry(admin):
    table = b"question,answer\nIs there a sale?,Yes\n"
    import_file(admin, "faq.csv", table)
    admin.ok("PUT", f"{ENTRIES}/{admin.read(ENTRIES)['items'][0]['id']}", json={"enabled": False})
    import_file(admin, "faq.csv", table)
    assert [entry["enabled"] for entry in admin.read(ENTRIES)["items"]] == [False]


def test_an_entry_is_edited_disabled_and_deleted(admin):
    entry = admin.ok("POST", ENTRIES, json=INVOICE)
    path = f"{ENTRIES}/{entry['id']}"
    assert refusal(admin.request("POST", ENTRIES, json=INVOICE | {"question": "可以开发票吗?"})) == (409, "question")

    assert admin.ok("PUT", path, json={"answer": "不可以。"}) == entry | {"answer": "不可以。"}
    assert admin.ask("能不能给我开票")["reply"] == "不可以。"
    admin.ok("PUT", path, json={"enabled": False})
    assert admin.ask("能不能给我开票")["shouldTransfer"] is True
    assert refusal(admin.request("POST", f"/admin/kb/documents/{entry['documentId']}/reparse"))[0] == 400
    admin.ok("DELETE", path)
    assert admin.read(ENTRIES)["total"] == admin.read("/admin/kb/knowledge-bases")["items"][0]["segmentCount"] == 0


def test_a_staff_entry_is_not_given_to_a_customer(admin):
    admin.ok("POST", ENTRIES, json=INVOICE | {"kbId": admin.new_base(audience="staff")})
    assert "订单页" not in admin.chat(INVOICE["question"]).text
    assert admin.lab(INVOICE["question"])["reply"] == INVOICE["answer"]


def test_importing_again_replaces_entries_with_the_same_question(admin):
    first = import_file(
        admin, "faq.csv", "问题;相似问;答案\n几点开门;营业时间|什么时候上班;九点\n在哪里;;二楼\n".encode("gb18030")
    )
    second = import_file(
        admin, "FAQ.xlsx", xlsx({"FAQ": [["Question", "Answer"], ["在哪里？", "三楼"], ["有停车位吗", "有"]]})
    )

    assert [(r.json()["created"], r.json()["replaced"]) for r in (first, second)] == [(2, 0), (1, 1)]
    assert [admin.ask(question)["reply"] for question in ("营业时间", "在哪里")] == ["九点", "三楼"]
    assert admin.finished(second.json())["segmentCount"] == admin.read(ENTRIES)["total"] == 3
    assert admin.read("/admin/kb/documents")["items"][0]["vectorCount"] == 3


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("A?,One\nB?,\n", "3"),
        ("A?,One\na,Two\n", "Row 3 has the same question as row 2"),
        (f"A?,{'x' * 4001}\n", "Row 2"),
    ],
    ids=["no answer", "twice", "too long"],
)
def test_a_faulty_import_names_the_row_and_adds_nothing(admin, rows, said):
    response = import_file(admin, "faq.csv", f"question,answer\n{rows}".encode())
    assert response.status_code == 400
    assert said in response.json()["message"]
    assert admin.read(ENTRIES)["total"] == 0
