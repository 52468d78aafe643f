from dataclasses import replace

import psycopg
import pytest

from tests.support.api import refusal


@pytest.mark.parametrize(
    ("role", "permissions"),
    [
        ("agent", "chat knowledge.read"),
        ("engineer", "chat knowledge.read"),
        ("team_lead", "chat knowledge.read sessions.read"),
        ("department_head", "chat knowledge.read sessions.read"),
        ("quality", "changes.read chat knowledge.read sessions.read"),
        ("admin", "access.manage changes.read chat knowledge.read knowledge.write models.manage sessions.read"),
    ],
)
def test_each_role_has_its_permissions(admin, role, permissions):
    identity = admin.new_user(role).read("/me")
    assert (identity["tenantId"], identity["role"]) == (admin.tenant, role)
    assert identity["permissions"] == permissions.split()


def test_a_secret_is_neither_stored_nor_shown_again(server, admin):
    with psycopg.connect(server.settings["database_url"]) as connection:
        stored = str(connection.execute("SELECT * FROM keys").fetchall())
    assert admin.key[3:-4] not in stored + admin.get("/admin/keys").text + admin.get("/admin/users").text


def test_a_revoked_key_stops_at_once_and_cannot_be_revived(admin):
    key = admin.new_key()
    assert key.chat("hello").status_code == 200

    admin.ok("DELETE", f"/admin/keys/{key.id}")

    assert key.chat("hello").status_code == 401
    assert admin.request("POST", f"/admin/keys/{key.id}/rotate").status_code == 409


def test_a_rotated_key_keeps_its_sessions(server, admin):
    old = replace(server.root.new_key("/admin/service-keys"), tenant=admin.tenant)
    old.ask("hello", "kept")

    new = replace(old, key=server.root.ok("POST", f"/admin/service-keys/{old.id}/rotate")["apiKey"])

    assert old.chat("hello", "kept").status_code == 401
    assert new.chat("hello", "kept").status_code == 200


def test_a_users_keys_follow_the_user(admin):
    first = admin.new_user("agent")
    second, user = admin.new_key(userId=first.id), f"/admin/users/{first.id}"

    admin.ok("PUT", user, json={"role": "quality"})
    assert [key.read("/me")["role"] for key in (first, second)] == ["quality", "quality"]
    admin.ok("PUT", user, json={"enabled": False})
    assert [key.get("/me").status_code for key in (first, second)] == [401, 401]
    admin.ok("PUT", user, json={"enabled": True})
    admin.ok("DELETE", user)
    assert [key.get("/me").status_code for key in (first, second)] == [401, 401]


def test_no_key_is_cut_for_another_tenants_user(server, admin):
    body = {"name": "stolen", "userId": server.new_tenant().id}
    assert admin.request("POST", "/admin/keys", json=body).status_code == 404


def test_a_tenant_sees_only_its_own_keys(server, admin):
    server.root.new_key("/admin/service-keys")
    assert [key["userId"] for key in admin.read("/admin/keys")["items"]] == [admin.id]
    assert {key["userId"] for key in server.root.read("/admin/service-keys")["items"]} == {None}


def test_the_root_key_must_name_a_tenant_that_exists(server):
    assert refusal(server.root.get("/admin/users")) == (400, "X-Tenant-Id")
    assert refusal(server.root.naming("nowhere").get("/admin/users")) == (404, "X-Tenant-Id")


def test_a_tenant_id_is_well_formed_and_taken_once(server, admin):
    for id, status in ((admin.tenant, 409), ("two words", 400), ("", 400)):
        assert refusal(server.root.request("POST", "/admin/tenants", json={"id": id, "name": "x"})) == (status, "id")


def test_changes_are_recorded_with_who_made_them(admin):
    base = admin.new_base()
    document = admin.index("a.txt", "Some text.", base)
    admin.ok("PUT", f"/admin/kb/knowledge-bases/{base}", json={"audience": "staff"})

    changes = admin.read("/admin/changes")["items"]

    assert [(c["action"], c["kind"], c["subjectId"], c["fields"]) for c in changes[:3]] == [
        ("update", "knowledge_base", base, ["audience"]),
        ("create", "document", document, []),
        ("create", "knowledge_base", base, []),
    ]
    assert [change["actor"] for change in changes] == [f"user:{admin.id}"] * 3 + ["root"] * 2
