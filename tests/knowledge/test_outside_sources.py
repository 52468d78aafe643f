import asyncio

import aiohttp
import psycopg
import pytest

from infrastructure.outbound import Outbound, is_public
from tests.support.api import refusal
from tests.support.shop import ABOUT_RETURNS

PAGES = "/admin/kb/pages"
BASES = "/admin/kb/knowledge-bases"


def page(text):
    html = f"<html><body><nav>首页</nav><main><h1>营业时间</h1><p>{text}</p></main></body></html>"
    return 200, {"Content-Type": "text/html; charset=gb2312"}, html.encode("gbk")


def test_a_web_page_is_added_cited_and_refreshed(generating, site):
    admin, url = generating.new_tenant(), f"{site.url}/hours"
    site.pages = {"/hours": (301, {"Location": "/new"}, b""), "/new": page("门店每天九点开门。")}
    admin.finished(admin.ok("POST", PAGES, json={"url": url}))
    site.pages["/new"] = page("喆记门店每天十点开门。")

    admin.finished(admin.ok("POST", PAGES, json={"url": f"{url}#top"}))

    [result] = admin.lab("门店几点开门", generate=False)["results"]
    assert (result["content"], result["url"]) == ("营业时间\n喆记门店每天十点开门。", url)
    assert admin.read("/admin/kb/documents")["total"] == 1


def test_a_private_address_is_refused_unless_the_operator_allows_its_host(generating, admin, site):
    site.pages = {"/": page("内部"), "/away": (302, {"Location": site.url.replace("127.0.0.1", "localhost")}, b"")}

    directly = admin.request("POST", PAGES, json={"url": site.url})
    redirected = generating.new_tenant().request("POST", PAGES, json={"url": f"{site.url}/away"})
    as_source = admin.request("POST", BASES, json={"name": "x", "type": "faq", "source": {"url": site.url}})
    as_model = admin.request(
        "PUT", "/admin/llm/config", json={"provider": "vllm", "config": {"baseUrl": site.url, "model": "m"}}
    )

    assert {r.json()["code"] for r in (directly, redirected, as_source, as_model)} == {"private_address"}
    assert [path for path, _, _ in site.requests] == ["/away"]


def test_the_address_is_checked_again_when_connecting(site):
    async def connect():
        outbound = Outbound([])
        try:
            await outbound.session_for(site.url).get(site.url)
        finally:
            await outbound.close()

    with pytest.raises(aiohttp.ClientConnectorError):
        asyncio.run(connect())
    assert site.requests == []


def test_which_addresses_count_as_public():
    private = [
        "10.1.2.3",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fe80::1%lo",
        "::ffff:10.1.2.3",
        "64:ff9b::a01:203",
        "224.0.0.1",
    ]
    assert [address for address in [*private, "93.184.216.34"] if is_public(address)] == ["93.184.216.34"]


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [("/gone", 400, "HTTP 403"), ("/loop", 400, "redirects"), ("/film", 400, "video/mp4"), ("/huge", 413, "larger")],
)
def test_a_page_that_cannot_be_had_is_refused_with_the_cause(generating, site, path, status, said):
    site.pages = {
        "/loop": (302, {"Location": "/loop"}, b""),
        "/film": (200, {"Content-Type": "video/mp4"}, b"x"),
        "/huge": (200, {"Content-Type": "text/plain"}, b"x" * (20 * 2**20 + 1)),
    }
    response = generating.new_tenant().request("POST", PAGES, json={"url": site.url + path})
    assert response.status_code == status
    assert said in response.json()["message"]


@pytest.mark.parametrize(
    "url", ["file:///etc/hostname", "example", "http://", "http://me:secret@127.0.0.1/", "http://[bad"]
)
def test_what_is_not_a_web_address_is_refused(admin, url):
    assert refusal(admin.request("POST", PAGES, json={"url": url})) == (400, "url")


@pytest.mark.ac(90)
def test_a_transcript_is_indexed_by_turn_for_staff_only(admin):
    said = [
        ("user", "壶盖松了"),
        ("user", "怎么办"),
        ("assistant", "可以免费补发壶盖。"),
        ("user", "多久到"),
        ("assistant", "三天。"),
    ]
    body = {"name": "9月3日的对话", "customerId": "c-1", "messages": [{"role": r, "content": c} for r, c in said]}

    job = admin.finished(admin.ok("POST", "/admin/kb/transcripts", json=body))

    assert [segment["content"] for segment in admin.segments(job["documentId"])] == [
        "客户：壶盖松了\n客户：怎么办\n客服：可以免费补发壶盖。",
        "客户：多久到\n客服：三天。",
    ]
    assert "补发" in admin.lab("壶盖松了")["reply"]
    assert "补发" not in admin.chat("壶盖松了").text


def test_an_outside_knowledge_base_is_searched_beside_the_tenants_own(generating, shop, site):
    records = [
        {"content": "Gift wrapping costs five yuan for each box.", "score": 0.8, "title": "Gifts"},
        {"content": None, "score": None},
    ]
    site.pages["/retrieval"] = lambda _: {"records": records}
    source = {"url": f"{site.url}/retrieval", "knowledgeId": "wiki", "apiKey": "outside-secret"}
    base = shop.new_base(source=source)
    shown = shop.read(f"{BASES}/{base}")["source"]
    shop.ok("PUT", f"{BASES}/{base}", json={"source": shown})

    assert shop.ask("What does gift wrapping cost for a box?")["sources"][0]["source"] == "Gifts"
    _, authorization, sent = site.requests[0]
    assert (authorization, sent["knowledge_id"], shown["apiKey"]) == ("Bearer outside-secret", "wiki", "********")
    assert shop.ask(ABOUT_RETURNS)["sources"][0]["source"] == "returns.md"
    assert shop.ask("Who won the football world cup?")["shouldTransfer"] is True  # whatever score it sends
    with psycopg.connect(generating.settings["database_url"]) as connection:
        assert "outside-secret" not in str(connection.execute("SELECT * FROM knowledge_bases").fetchall())
    moved = {"source": shown | {"url": f"{site.url}/elsewhere"}}
    assert refusal(shop.request("PUT", f"{BASES}/{base}", json=moved)) == (400, "source.apiKey")
    assert refusal(shop.upload("a.txt", "Text.", base)) == (400, "kbId")

    site.pages.clear()
    answer = shop.ask(ABOUT_RETURNS)
    assert (answer["shouldTransfer"], answer["metadata"]["unavailable"]) == (False, ["http"])
