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
    if connection.scope.get("method") == "OPTIONS":
        return  # Litestar's own answer, which lists the methods and nothing else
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
    if connection.scope["query_string"] and connection.scope["path"].startswith("/admin/"):
        # An ignored ?kb_id= would list, or fill, another knowledge base than the caller meant.
        arguments = route.parsed_fn_signature.parameters
        known = {getattr(argument.kwarg_definition, "name", None) or name for name, argument in arguments.items()}
        for name in connection.query_params.keys() - known - {"page", "pageSize"}:
            raise Invalid(f"{name} is not a query parameter of this route.", field=name)
    connection.scope["user"] = actor
