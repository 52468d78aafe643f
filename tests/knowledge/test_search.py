import pytest

from tests.support.shop import ABOUT_RETURNS, RETURNS

NOTES = {
    "order.txt": "客户反馈订单SO20260315007的茶壶盖子松动，已经安排补发。",
    "other-order.txt": "客户反馈订单SO20260315008的茶杯少了一只，已经安排补发。",
    "code.txt": "屏幕出现ERR-4021表示温控器故障需要返厂。",
    "other-code.txt": "屏幕出现ERR-4022表示水位过低请加水。",
    "word.txt": "本店所有紫砂壶首次使用前都建议先开壶再泡茶。",
}


@pytest.fixture(scope="module")
def notes(server):
    admin = server.new_tenant()
    for name, text in NOTES.items():
        admin.index(name, text)
    return admin


@pytest.mark.fault(15)
@pytest.mark.parametrize(
    ("question", "source"),
    [
        ("SO20260315007", "order.txt"),
        ("20260315008", "other-order.txt"),
        ("查一下订单ｓｏ２０２６０３１５００７", "order.txt"),
        ("err4021", "code.txt"),
        ("ERR-4022是什么意思", "other-code.txt"),
        ("开壶", "word.txt"),
        ("返厂", "code.txt"),
    ],
)
def test_words_and_codes_are_found_inside_unspaced_text(notes, question, source):
    answer = notes.ask(question)
    assert (answer["sources"][0]["source"], answer["shouldTransfer"]) == (source, False)


@pytest.mark.ac(16)
def test_a_question_in_other_words_is_found_by_meaning(quoting_shop):
    found = quoting_shop.lab("Is my water boiler guaranteed if it breaks?")
    assert (found["retrieval"], found["results"][0]["headings"]) == (["keywords", "vectors"], ["Warranty"])


def test_traditional_characters_and_typing_errors_are_forgiven(quoting_shop):
    assert "满99元" in quoting_shop.ask("訂單滿多少元包郵？")["reply"]
    assert quoting_shop.lab("ketle warrenty")["results"][0]["headings"] == ["Warranty"]


def test_a_passage_that_stands_twice_is_no_less_certain(quoting_shop):
    before = quoting_shop.ask(ABOUT_RETURNS)["confidence"]
    quoting_shop.index("copy.md", RETURNS + "\n")
    assert quoting_shop.ask(ABOUT_RETURNS)["confidence"] > before - 0.05


def test_a_question_that_several_passages_answer_is_not_in_doubt(admin):
    for place in ("北京", "上海", "广州", "成都", "杭州", "西安"):
        admin.index(f"{place}.txt", f"{place}仓库每天下午发货。")
    assert admin.ask("什么时候发货？")["shouldTransfer"] is False


def test_an_english_model_is_not_trusted_with_chinese(notes):
    assert notes.ask("茶壶盖子松动")["metadata"]["retrieval"] == ["keywords"]


@pytest.mark.parametrize("hidden", [{"audience": "staff"}, {"enabled": False}])
def test_a_customer_is_never_answered_from_a_hidden_base(admin, hidden):
    admin.index("hours.txt", "The shop opens at nine.", admin.new_base())
    base = admin.new_base()
    admin.index("returns.md", RETURNS, base)
    assert "30 days" in admin.chat(ABOUT_RETURNS).text

    admin.ok("PUT", f"/admin/kb/knowledge-bases/{base}", json=hidden)

    response = admin.chat(ABOUT_RETURNS)
    assert "30 days" not in response.text
    assert response.json()["shouldTransfer"] is True


def test_search_follows_every_upload_and_deletion(admin):
    documents = {}
    for number in range(9):
        documents[number] = admin.index(f"{number}.txt", f"型号K{number}00的保修期是{number + 1}年。")
        if number % 3 == 2:
            admin.ok("DELETE", f"/admin/kb/documents/{documents.pop(number - 1)}")
        for asked in range(number + 1):
            sources = [source["documentId"] for source in admin.ask(f"型号K{asked}00保修期")["sources"]]
            assert sources == [documents[asked]] if asked in documents else set(sources) <= set(documents.values())


def test_priority_decides_between_equal_passages(admin):
    for name, priority in (("甲.txt", 0), ("乙.txt", 9), ("丙.txt", 3)):
        admin.index(name, "门店每天九点开门。", admin.new_base(priority=priority))
    assert admin.ask("门店几点开门")["sources"][0]["source"] == "乙.txt"
