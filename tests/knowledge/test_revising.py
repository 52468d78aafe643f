import psycopg
import pytest

from tests.support.api import refusal
from tests.support.shop import ABOUT_RETURNS, RETURNS
from tests.support.waiting import eventually

DOCUMENTS = "/admin/kb/documents"
REVISED = RETURNS.replace("30 days", "60 days")


def test_an_edited_segment_is_searched_as_it_now_reads(admin):
    document = admin.index("returns.md", RETURNS)
    warranty = admin.segments(document)[2]

    edited = admin.ok("PUT", f"/admin/kb/segments/{warranty['id']}", json={"content": "Teapots are insured for life."})

    assert edited == admin.segments(document)[2] == warranty | {"content": "Teapots are insured for life."}
    assert "insured for life" in admin.ask("Are teapots insured?")["reply"]
    assert "two-year" not in str(admin.lab("kettle two-year warranty")["results"])
    eventually(lambda: admin.read(f"{DOCUMENTS}/{document}")["vectorCount"] == 3)


def test_a_disabled_segment_is_not_found_and_is_not_revived_by_accident(admin):
    document = admin.index("returns.md", RETURNS)
    path = f"/admin/kb/segments/{admin.segments(document)[0]['id']}"

    admin.ok("PUT", path, json={"enabled": False})

    assert "30 days" not in admin.chat(ABOUT_RETURNS).text
    assert refusal(admin.request("POST", f"{DOCUMENTS}/{document}/reparse")) == (409, "discardEdits")
    assert refusal(admin.upload("returns.md", REVISED, replaces=document)) == (409, "discardEdits")
    admin.ok("PUT", path, json={"enabled": True})
    assert "30 days" in admin.ask(ABOUT_RETURNS)["reply"]
    admin.index("returns.md", REVISED, replaces=document, discardEdits="true")


def test_a_replaced_file_is_searched_until_its_successor_is_ready(server, admin):
    old = admin.index("returns.md", RETURNS)
    with psycopg.connect(server.settings["database_url"]) as holder:
        holder.execute("LOCK vectors IN SHARE MODE")  # holds the successor back, just short of ready
        queued = admin.upload("returns-2.md", REVISED, replaces=old).json()
        eventually(lambda: admin.read(f"{DOCUMENTS}/{queued['documentId']}")["segmentCount"])
        assert {result["documentId"] for result in admin.lab(ABOUT_RETURNS)["results"]} == {old}
        edit = admin.request("PUT", f"/admin/kb/segments/{admin.segments(old)[0]['id']}", json={"enabled": False})
        assert edit.json()["code"] == "being_read"

    assert admin.finished(queued)["status"] == "completed"
    assert "60 days" in admin.ask(ABOUT_RETURNS)["reply"]
    assert [document["name"] for document in admin.read(DOCUMENTS)["items"]] == ["returns-2.md"]


def test_a_successor_that_fails_replaces_nothing(admin):
    old = admin.index("returns.md", RETURNS)
    assert admin.finished(admin.upload("returns.pdf", "not a PDF", replaces=old).json())["status"] == "failed"
    assert "30 days" in admin.ask(ABOUT_RETURNS)["reply"]

    admin.index("returns.md", REVISED, replaces=old)
    assert admin.read(DOCUMENTS)["total"] == 1


def test_a_later_upload_of_the_same_name_deletes_nothing_but_is_the_one_answered_from(admin):
    old = admin.index("returns.md", RETURNS)

    job = admin.finished(admin.upload("returns.md", REVISED).json())

    assert old in job["warnings"][0]
    assert admin.read(DOCUMENTS)["total"] == 2
    assert "30 days" not in str(admin.lab(ABOUT_RETURNS, topK=10)["results"])
    assert "60 days" in admin.ask(ABOUT_RETURNS)["reply"]


@pytest.mark.parametrize("with_origins", [True, False])
def test_namesakes_about_different_things_do_not_hide_each_other(admin, with_origins):
    for model, years in (("K100", "one year"), ("K200", "five years")):
        text = f"# Kettle {model}\nThe warranty lasts {years}. Keep the receipt, and descale the kettle every month."
        admin.index("manual.md", text, **{"origin": model} if with_origins else {})
    assert "one year" in admin.ask("How long is the warranty of the K100 kettle?")["reply"]
    assert "five years" in admin.ask("How long is the warranty of the K200 kettle?")["reply"]


def test_content_that_several_places_share_is_kept_until_the_last_of_them_changes(admin):
    def held():
        return sorted((admin.segments(d["id"])[0]["content"], d["origins"]) for d in admin.read(DOCUMENTS)["items"])

    for origin in ("", "uk", "us"):
        admin.index("terms.txt", "Old terms.", origin=origin)
    assert held() == [("Old terms.", ["uk", "us"])]
    admin.index("terms.txt", "New terms.", origin="uk")
    assert held() == [("New terms.", ["uk"]), ("Old terms.", ["us"])]
    admin.index("terms.txt", "New terms.", origin="us")
    assert held() == [("New terms.", ["uk", "us"])]
