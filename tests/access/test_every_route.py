"""Walks the routes of the application itself, so a new route is tested the moment that it exists.

One with a new kind of id fails here until `things` can make such an object.
"""

import re
from dataclasses import replace
from uuid import uuid4

import pytest

from bootstrap.container import Container
from bootstrap.process import create_app
from bootstrap.settings import Settings
from domain.access.roles import CHAT_ONLY, Permission, Role
from tests.support.api import refusal

OPEN = {"/", "/ai/health"}

_APP = create_app(
    Container(settings=Settings(database_url="unused", root_key="unused", secret_key="unused")).services(), 1, None
)
ROUTES = [
    pytest.param(method, route.path_format, handler.opt.get("needs"), id=f"{method} {route.path_format}")
    for route in _APP.routes
    for handler in route.route_handlers
    for method in handler.http_methods - {"OPTIONS"}
    if route.path_format not in OPEN and not route.path_format.startswith("/schema")
]
WITH_IDS = [route for route in ROUTES if "{" in route.values[1]]


@pytest.fixture(scope="module")
def callers(server):
    admin = server.new_tenant()
    service = server.root.new_key("/admin/service-keys").naming(admin.tenant)
    return [
        *((role.permissions, admin.new_user(role)) for role in Role),
        (CHAT_ONLY, admin.new_key()),
        (CHAT_ONLY, service),
    ]


def things(admin, server, path):
    def document():
        return admin.finished(admin.upload("a.txt", "Some text.").json())

    def session():
        admin.ask("hello", "theirs")
        return "theirs"

    makers = {
        "userId": lambda: admin.new_user("agent").id,
        "keyId": lambda: (server.root.new_key("/admin/service-keys") if "service" in path else admin.new_key()).id,
        "kbId": admin.new_base,
        "documentId": lambda: document()["documentId"],
        "jobId": lambda: document()["jobId"],
        "segmentId": lambda: admin.segments(document()["documentId"])[0]["id"],
        "entryId": lambda: admin.ok("POST", "/admin/kb/entries", json={"question": "Q?", "answer": "A."})["id"],
        "sessionId": session,
    }
    return {name: makers[name]() for name in re.findall(r"{(\w+)}", path)}


def call(api, method, path, ids=None):
    url = re.sub(r"{(\w+)}", lambda found: ids[found[1]] if ids else str(uuid4()), path)
    return api.request(method, url, json=api.body("hello") if path == "/ai/chat" else {})


def test_the_walk_sees_every_route_that_the_server_describes(server):
    described = server.root.read("/schema/openapi.json")["paths"]
    served = {(method.upper(), path) for path, item in described.items() for method in item if path not in OPEN}
    assert served == {route.values[:2] for route in ROUTES}


@pytest.mark.parametrize(("method", "path", "needs"), ROUTES)
def test_a_route_admits_only_a_key_with_its_permission(callers, server, method, path, needs):
    for key in (None, "cw_unknown"):
        assert refusal(call(replace(server.root, key=key), method, path)) == (401, None)
    for permissions, caller in callers:
        status = call(caller, method, path).status_code
        assert status < 500
        assert (status in (401, 403)) == (needs.permission not in permissions), caller
        assert status != 401


@pytest.mark.parametrize(("method", "path", "needs"), [r for r in ROUTES if r.values[2].tenant != "none"])
def test_a_key_cannot_name_another_tenant(callers, admin, server, method, path, needs):
    limited = server.root.new_key("/admin/service-keys", tenantIds=[admin.tenant])
    for caller in (admin, limited):
        stranger = replace(caller, tenant=callers[0][1].tenant, names_tenant=needs.tenant == "header")
        assert refusal(call(stranger, method, path))[0] == 403


@pytest.mark.parametrize(("method", "path", "needs"), WITH_IDS)
def test_another_tenants_id_is_not_found(admin, server, method, path, needs):
    ids, stranger = things(admin, server, path), server.new_tenant()
    if needs.permission is Permission.OPERATE:
        # The operator's objects belong to no tenant; a tenant's must not be reachable through their routes.
        assert call(server.root, method, path, things(admin, server, path.replace("service", ""))).status_code == 404
        assert call(server.root, method, path, ids).is_success
        return
    for outsider in (stranger, server.root.naming(stranger.tenant)):
        assert refusal(call(outsider, method, path, ids))[0] == 404
    assert call(admin, method, path, ids).is_success


@pytest.mark.parametrize(("method", "path", "needs"), ROUTES)
def test_a_route_asks_for_the_permission_of_its_area(method, path, needs):
    areas = {
        "/me": "chat",
        "/ai/": "chat",
        "/admin/(tenants|service-keys)": "operate",
        "/admin/(users|keys)": "access.manage",
        "/admin/changes": "changes.read",
        "/admin/(llm|embedding)/": "models.manage",
        "/admin/kb/": "knowledge.read" if method == "GET" else "knowledge.write",
        "/admin/rag/": "knowledge.read",
        "/admin/sessions": "sessions.read",
    }
    assert [permission for area, permission in areas.items() if re.match(area, path)] == [needs.permission]


def test_asking_for_a_routes_methods_needs_no_key(server):
    assert replace(server.root, key=None).request("OPTIONS", "/ai/chat").status_code == 204


def test_the_described_errors_are_the_ones_that_callers_get(server):
    responses = server.root.read("/schema/openapi.json")["paths"]["/ai/chat"]["post"]["responses"]
    assert set(responses["200"]["content"]) == {"application/json", "text/event-stream"}
    assert set(responses) == {"200", "default"}
    assert responses["default"]["content"]["application/json"]["schema"]["required"] == ["code", "message"]
