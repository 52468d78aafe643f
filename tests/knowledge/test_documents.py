import random
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest

from tests.support.api import refusal
from tests.support.shop import ABOUT_RETURNS, DELIVERY, RETURNS

BASES = "/admin/kb/knowledge-bases"
DOCUMENTS = "/admin/kb/documents"


def counts(admin, base):
    found = admin.read(f"{BASES}/{base}")
    return found["documentCount"], found["segmentCount"], found["vectorCount"]


def stored(server, admin):
    with psycopg.connect(server.settings["database_url"]) as connection:
        return tuple(
            connection.execute(f"SELECT count(*) FROM {table} WHERE tenant_id = %s", [admin.tenant]).fetchone()[0]
            for table in ("files", "segments", "vectors")
        )


@pytest.mark.ac(21, 22, 24)
def test_an_upload_becomes_segments_in_the_general_base(server, admin):
    response = admin.upload("C:\\Users\\me\\Returns.MD", RETURNS)

    assert response.status_code == 202
    job = admin.finished(response.json())
    assert (job["status"], job["progress"], job["error"]) == ("completed", 100, None)
    assert [segment["headings"] for segment in admin.segments(job["documentId"])] == [
        ["Returns", "Return period"],
        ["Returns", "Refunds"],
        ["Warranty"],
    ]
    [base] = admin.read(BASES)["items"]
    assert (base["type"], base["indexStatus"]["completed"]) == ("general", 1)
    assert counts(admin, base["id"]) == stored(server, admin) == (1, 3, 3)
    assert admin.read(f"{DOCUMENTS}/{job['documentId']}")["name"] == "Returns.MD"


@pytest.mark.ac(23, 63)
def test_documents_are_filtered_and_paged(admin):
    base = admin.new_base()
    for name in ("a.txt", "b.txt", "c.txt"):
        admin.index(name, f"About {name}.", base)
    admin.finished(admin.upload("broken.pdf", b"%PDF-1.7 and no more").json())

    def names(**query):
        page = admin.read(DOCUMENTS, **query)
        return [document["name"] for document in page["items"]], page["total"]

    assert names(kbId=base, pageSize=2) == (["c.txt", "b.txt"], 3)
    assert names(kbId=base, pageSize=2, page=2) == (["a.txt"], 3)
    assert names(status="failed") == (["broken.pdf"], 1)
    assert refusal(admin.get(DOCUMENTS, pageSize=201)) == (400, "pageSize")
    assert refusal(admin.get(DOCUMENTS, kb_id=base)) == (400, "kb_id")
    assert admin.get(DOCUMENTS, status="lost").json()["message"].endswith("pending, processing, completed, failed.")


@pytest.mark.ac(59, 60, 61)
def test_a_knowledge_base_is_edited_unless_the_edit_is_stale(admin):
    path = f"{BASES}/{admin.new_base(name='产品', type='product', priority=5, description='规格')}"

    edited = admin.ok("PUT", path, json={"version": 1, "type": "policy", "enabled": False})

    expected = {"name": "产品", "type": "policy", "priority": 5, "enabled": False, "audience": "public", "version": 2}
    assert expected.items() <= edited.items()
    assert refusal(admin.request("PUT", path, json={"version": 1, "name": "x"})) == (409, "version")
    assert admin.read(BASES)["items"] == [edited]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"name": " "}, "name"),
        ({"type": "novel"}, "type"),
        ({"audiance": "staff"}, "audiance"),
        ({"chunkSize": 200, "chunkOverlap": 150}, "chunkOverlap"),
        ({"priority": 10**30}, "priority"),
    ],
)
def test_a_wrong_knowledge_base_is_refused_by_field(admin, fields, named):
    assert refusal(admin.request("POST", BASES, json={"name": "x", "type": "faq", **fields})) == (400, named)
    assert admin.read(BASES)["total"] == 0


@pytest.mark.ac(62)
@pytest.mark.parametrize("what", ["document", "base"])
def test_what_is_deleted_is_gone_from_answers_and_storage(server, admin, what):
    base = admin.new_base()
    document = admin.index("returns.md", RETURNS, base)
    assert admin.ask(ABOUT_RETURNS)["sources"]

    admin.ok("DELETE", f"{DOCUMENTS}/{document}" if what == "document" else f"{BASES}/{base}")

    assert admin.ask(ABOUT_RETURNS)["sources"] == []
    assert stored(server, admin) == (0, 0, 0)


def test_reparsing_applies_the_new_chunk_size(server, admin):
    base = admin.new_base()
    document = admin.index("long.txt", " ".join(f"Sentence number {n} is here." for n in range(60)), base)
    before = len(admin.segments(document))

    admin.ok("PUT", f"{BASES}/{base}", json={"chunkSize": 100, "chunkOverlap": 0})
    admin.finished(admin.ok("POST", f"{DOCUMENTS}/{document}/reparse"))

    after = admin.segments(document)
    assert len(after) > before * 3
    assert max(len(segment["content"]) for segment in after) <= 100
    assert counts(admin, base) == stored(server, admin) == (1, len(after), len(after))


def test_counts_stay_true_when_uploads_reparses_and_deletes_race(server, admin):
    base, seeded = admin.new_base(), random.Random(7)
    ids = [admin.upload(f"{n}.md", f"{RETURNS}\nCopy {n}.", base).json()["documentId"] for n in range(8)]
    acts = [("POST", f"{DOCUMENTS}/{id}/reparse") for id in ids * 3]
    acts += [("DELETE", f"{DOCUMENTS}/{id}") for id in ids[:4] * 2]
    seeded.shuffle(acts)

    with ThreadPoolExecutor(8) as pool:
        statuses = set(pool.map(lambda act: admin.request(*act).status_code, acts))
    jobs = [admin.finished(document)["status"] for document in admin.read(DOCUMENTS)["items"]]

    assert statuses <= {202, 204, 404}
    assert jobs == ["completed"] * 4
    assert counts(admin, base) == stored(server, admin) == (4, 12, 12)


def test_the_same_upload_twice_at_once_is_one_document_in_one_base(admin):
    with ThreadPoolExecutor(4) as pool:
        queued = list(pool.map(lambda _: admin.upload("配送.md", DELIVERY).json(), range(4)))
    assert queued == [queued[0]] * 4
    assert (admin.read(BASES)["total"], admin.read(DOCUMENTS)["total"]) == (1, 1)


@pytest.mark.ac(36)
@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.doc", "a.xlsx"])
def test_a_damaged_file_fails_its_job_with_the_cause(server, admin, name):
    job = admin.finished(admin.upload(name, random.Random(1).randbytes(3000)).json())
    assert (job["status"], job["errorCode"]) == ("failed", "damaged_file")
    assert "damaged" in job["error"]
    assert stored(server, admin)[1:] == (0, 0)


def test_a_file_that_failed_under_a_wrong_name_can_be_uploaded_under_the_right_one(admin):
    assert admin.finished(admin.upload("returns.pdf", RETURNS).json())["status"] == "failed"
    assert len(admin.segments(admin.index("returns.md", RETURNS))) == 3


@pytest.mark.ac(37)
@pytest.mark.parametrize(
    ("name", "size", "status", "said"),
    [
        ("setup.exe", 10, 400, "pdf, docx, doc"),
        ("README", 10, 400, "supported format"),
        ("empty.txt", 0, 400, "empty"),
        ("big.txt", 20 * 2**20 + 1, 413, "20 MB"),
        ("huge.txt", 30 * 2**20, 413, "20 MB"),
    ],
)
def test_a_file_that_cannot_be_taken_is_refused_and_leaves_nothing(admin, name, size, status, said):
    response = admin.upload(name, b"a" * size)
    assert refusal(response) == (status, "file")
    assert said in response.json()["message"]
    assert (admin.read(BASES)["total"], admin.read(DOCUMENTS)["total"]) == (0, 0)


def test_an_upload_never_lands_in_a_base_that_it_did_not_name(server, admin):
    staff, file = admin.new_base(audience="staff"), {"file": ("a.txt", b"Secret.")}

    def attempt(**options):
        return refusal(admin.request("POST", DOCUMENTS, **options))

    assert attempt(files=file, data={"kb_id": staff}) == (400, "kb_id")
    assert attempt(files=file, params={"kbId": staff}) == (400, "kbId")
    assert attempt(files=file, data={"kbId": "staff"}) == (400, "kbId")
    assert attempt(files=file, data={"kbId": str(uuid4())})[0] == 404
    assert attempt(files=file, data={"kbId": server.new_tenant().new_base()})[0] == 404
    admin.new_base(type="general", audience="staff")
    assert attempt(files=file) == (400, "kbId")
    assert admin.read(DOCUMENTS)["total"] == 0


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"json": {"file": "a.txt"}},
        {"files": {"file": (None, "text, not a file")}},
        {"files": {"kbId": (None, str(uuid4()))}},
        {"files": {"file": (None, b"\xff\xfe")}},
        {"files": [("file", ("a.txt", b"A")), ("file", ("b.txt", b"B"))]},
        {"content": b"junk", "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
    ],
)
def test_a_malformed_upload_is_refused(admin, body):
    assert refusal(admin.request("POST", DOCUMENTS, **body)) == (400, "file")


@pytest.mark.fault(19)
def test_nul_in_a_file_breaks_nothing(admin):
    document = admin.index("a.txt", "The shop opens at nine every morning and closes at\x00 five in the afternoon.")
    assert admin.segments(document)[0]["content"].endswith("closes at five in the afternoon.")
