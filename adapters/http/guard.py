from dataclasses import dataclass
from typing import Any, Literal

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler

from application.services import Services
from domain.access.roles import Permission
from domain.errors import Invalid, Unauthenticated

TENANT_HEADER = "X-Tenant-Id"

TenantSource = Literal["header", "body", "none"]


@dataclass(frozen=True)
class Needs:
    permission: Permission
    tenant: TenantSource


def needs(permission: Permission, tenant: TenantSource = "header") -> dict[str, Needs]:
    """Every guarded route's `opt`. The use case checks too; this refuses before a 20 MB body is read."""
    return {"needs": Needs(permission, tenant)}


async def guard(connection: ASGIConnection[Any, Any, Any, Any], route: BaseRouteHandler) -> None:
    services: Services = connection.app.state.services
    scheme, _, secret = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated("Send a key in the header Authorization: Bearer KEY.")
    actor = await services.authentication.identify(secret.strip())

    needed: Needs = route.opt["needs"]
    actor.require(needed.permission)
    named = connection.headers.get(TENANT_HEADER)
    if needed.tenant == "header" or (needed.tenant == "body" and named is not None):
        actor = await services.authentication.enter(actor, named, TENANT_HEADER)
    if "\0" in connection.scope["path"] or b"%00" in connection.scope["query_string"]:
        raise Invalid("The address holds a NUL character.")
    connection.scope["user"] = actor
