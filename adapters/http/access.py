from datetime import datetime
from typing import Annotated
from uuid import UUID

from litestar import delete, get, post, put
from litestar.params import JSONBody, PathParameter
from msgspec import UNSET, UnsetType

from adapters.http.call import Call
from adapters.http.guard import needs
from adapters.http.wire import Form, Listing, PageNumber, PageSize, Wire, listing, to_wire
from domain.access.roles import Permission, Role
from domain.paging import Paging

OPERATOR = needs(Permission.OPERATE, tenant="none")
MANAGER = needs(Permission.MANAGE_ACCESS)

UserId = Annotated[UUID, PathParameter(name="userId")]


class Identity(Wire):
    id: str
    tenant_id: str | None
    role: Role | None
    permissions: list[Permission]


class NewTenant(Form):
    id: str
    name: str


class Tenant(Wire):
    id: str
    name: str
    created_at: datetime


class NewUser(Form):
    name: str
    role: Role


class UserChanges(Form):
    version: int | UnsetType = UNSET
    name: str | UnsetType = UNSET
    role: Role | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET


class User(Wire):
    id: UUID
    version: int
    name: str
    role: Role
    enabled: bool
    created_at: datetime


class EnrolledUser(User):
    api_key: str


class Change(Wire):
    at: datetime
    actor: str
    action: str
    kind: str
    subject_id: str
    fields: list[str]


@get("/me", operation_id="getIdentity", opt=needs(Permission.CHAT, tenant="none"))
async def get_identity(request: Call) -> Identity:
    return to_wire(Identity, request.actor, permissions=sorted(request.actor.permissions))


@post("/admin/tenants", operation_id="createTenant", opt=OPERATOR)
async def create_tenant(request: Call, data: JSONBody[NewTenant]) -> Tenant:
    return to_wire(Tenant, await request.services.tenancy.create(request.actor, data.id, data.name))


@get("/admin/tenants", operation_id="listTenants", opt=OPERATOR)
async def list_tenants(request: Call, page: PageNumber = 1, size: PageSize = 20) -> Listing[Tenant]:
    return listing(Tenant, await request.services.tenancy.page(request.actor, Paging(page, size)))


@post("/admin/users", operation_id="createUser", opt=MANAGER)
async def create_user(request: Call, data: JSONBody[NewUser]) -> EnrolledUser:
    user, secret = await request.services.keyring.enrol(request.actor, data.name, data.role)
    return to_wire(EnrolledUser, user, api_key=secret)


@get("/admin/users", operation_id="listUsers", opt=MANAGER)
async def list_users(request: Call, page: PageNumber = 1, size: PageSize = 20) -> Listing[User]:
    return listing(User, await request.services.users.page(request.actor, Paging(page, size)))


@get("/admin/users/{userId:uuid}", operation_id="getUser", opt=MANAGER)
async def get_user(request: Call, id: UserId) -> User:
    return to_wire(User, await request.services.users.get(request.actor, id))


@put("/admin/users/{userId:uuid}", operation_id="updateUser", opt=MANAGER)
async def update_user(request: Call, id: UserId, data: JSONBody[UserChanges]) -> User:
    return to_wire(User, await request.services.users.update(request.actor, id, **data.given()))


@delete("/admin/users/{userId:uuid}", operation_id="deleteUser", opt=MANAGER)
async def delete_user(request: Call, id: UserId) -> None:
    await request.services.users.delete(request.actor, id)


@get("/admin/changes", operation_id="listChanges", opt=needs(Permission.READ_CHANGES))
async def list_changes(request: Call, page: PageNumber = 1, size: PageSize = 20) -> Listing[Change]:
    return listing(Change, await request.services.tenancy.changes(request.actor, Paging(page, size)))
