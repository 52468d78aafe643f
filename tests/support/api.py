import json
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import uuid4

import httpx

from tests.support.waiting import eventually

_http = httpx.Client(timeout=90, limits=httpx.Limits(max_connections=None), trust_env=False)


@dataclass(frozen=True)
class Api:
    url: str
    key: str | None
    tenant: str | None = None
    names_tenant: bool = False
    id: str | None = None

    def naming(self, tenant):
        return replace(self, tenant=tenant, names_tenant=True)

    def at(self, server):
        return replace(self, url=server.url)

    def headers(self, more=None):
        own = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return own | ({"X-Tenant-Id": self.tenant} if self.names_tenant else {}) | (more or {})

    def request(self, method, path, headers=None, **options):
        return _http.request(method, self.url + path, headers=self.headers(headers), **options)

    def get(self, path, **params):
        return self.request("GET", path, params=params)

    def ok(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, (response.status_code, response.text)
        return response.json() if response.content else None

    def read(self, path, **params):
        return self.ok("GET", path, params=params)

    def new_user(self, role):
        user = self.ok("POST", "/admin/users", json={"name": role, "role": role})
        return Api(self.url, user["apiKey"], self.tenant, id=user["id"])

    def new_key(self, path="/admin/keys", **fields):
        key = self.ok("POST", path, json={"name": "backend", **fields})
        return Api(self.url, key["apiKey"], self.tenant, id=key["id"])

    def new_base(self, **fields):
        return self.ok("POST", "/admin/kb/knowledge-bases", json={"name": "Base", "type": "faq", **fields})["id"]

    def upload(self, name, content, kb_id=None, **form):
        content = content.encode() if isinstance(content, str) else content
        form |= {"kbId": kb_id} if kb_id else {}
        return self.request("POST", "/admin/kb/documents", files={"file": (name, content)}, data=form)

    def finished(self, queued):
        def job():
            found = self.read(f"/admin/kb/index/jobs/{queued['jobId']}")
            return found["status"] in ("completed", "failed") and found

        return eventually(job)

    def index(self, name, content, kb_id=None, **form):
        response = self.upload(name, content, kb_id, **form)
        assert response.status_code == 202, response.text
        job = self.finished(response.json())
        assert job["status"] == "completed", job
        return job["documentId"]

    def segments(self, document_id):
        return self.read(f"/admin/kb/documents/{document_id}/segments", pageSize=200)["items"]

    def lab(self, query, **options):
        return self.ok("POST", "/admin/rag/experiments/run", json={"query": query, **options})

    def body(self, message, session=None, customer=None, **more):
        return {
            "sessionId": session or uuid4().hex,
            "currentMessage": message,
            "channelType": "web",
            "metadata": {"tenantId": self.tenant, "customerId": customer},
            **more,
        }

    def chat(self, message, session=None, key=None, **more):
        headers = {"Idempotency-Key": key} if key else None
        return self.request("POST", "/ai/chat", headers, content=json.dumps(self.body(message, session, **more)))

    def ask(self, message, session=None, **more):
        response = self.chat(message, session, **more)
        assert response.status_code == 200, response.text
        return response.json()

    @contextmanager
    def streaming(self, message, session=None, key=None):
        """Yields the events as they arrive. Leaving the block hangs up."""
        headers = self.headers({"Accept": "text/event-stream"} | ({"Idempotency-Key": key} if key else {}))
        with _http.stream("POST", f"{self.url}/ai/chat", json=self.body(message, session), headers=headers) as response:
            assert response.headers["content-type"].startswith("text/event-stream"), response.read()
            yield events_in(response.iter_lines())

    def events(self, message, session=None, **more):
        with self.streaming(message, session, **more) as events:
            return [event for event in events if event[0] != "heartbeat"]

    def transcript(self, session):
        messages = self.read(f"/admin/sessions/{session}")["messages"]
        return [(message["role"], message["content"], message["status"]) for message in messages]


def events_in(lines):
    name = None
    for line in lines:
        if line.startswith(":"):
            yield "heartbeat", None
        elif line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def refusal(response):
    problem = response.json()
    assert problem["code"]
    assert problem["message"]
    return response.status_code, problem.get("details", {}).get("field")
