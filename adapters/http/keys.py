from datetime import datetime
from typing import Annotated
from uuid import UUID

from litestar import delete, get, post
from litestar.params import JSONBody, PathParameter

from adapters.http.access import MANAGER, OPERATOR
from adapters.http.call import Call
from adapters.http.wire import Form, Listing, PageNumber, PageSize, Wire, listing, to_wire
from domain.paging import Paging

KeyId = Annotated[UUID, PathParameter(name="keyId")]


class NewKey(Form):
    name: str
    user_id: UUID | None = None


class NewServiceKey(Form):
    name: str
    tenant_ids: list[str] | None = None


class Key(Wire):
    id: UUID
    name: str
    hint: str
    user_id: UUID | None
    tenant_ids: list[str] | None
    created_at: datetime
    revoked_at: datetime | None


class IssuedKey(Key):
    api_key: str


@post("/admin/keys", operation_id="createKey", opt=MANAGER)
async def create_key(request: Call, data: JSONBody[NewKey]) -> IssuedKey:
    """With `userId` the key has that user's role. Without, it can only chat, in this tenant."""
    key, secret = await request.services.keyring.issue(request.actor, **data.given())
    return to_wire(IssuedKey, key, api_key=secret)


@post("/admin/service-keys", operation_id="createServiceKey", opt=OPERATOR)
async def create_service_key(request: Call, data: JSONBody[NewServiceKey]) -> IssuedKey:
    """A key that can only chat, in the tenants of `tenantIds`, or else in any."""
    key, secret = await request.services.keyring.issue(request.actor, **data.given())
    return to_wire(IssuedKey, key, api_key=secret)


async def _list(request: Call, page: PageNumber = 1, size: PageSize = 20) -> Listing[Key]:
    return listing(Key, await request.services.keyring.page(request.actor, Paging(page, size)))


async def _rotate(request: Call, id: KeyId) -> IssuedKey:
    key, secret = await request.services.keyring.rotate(request.actor, id)
    return to_wire(IssuedKey, key, api_key=secret)


async def _revoke(request: Call, id: KeyId) -> None:
    await request.services.keyring.revoke(request.actor, id)


list_keys = get("/admin/keys", operation_id="listKeys", opt=MANAGER)(_list)
rotate_key = post("/admin/keys/{keyId:uuid}/rotate", operation_id="rotateKey", opt=MANAGER, status_code=200)(_rotate)
revoke_key = delete("/admin/keys/{keyId:uuid}", operation_id="revokeKey", opt=MANAGER)(_revoke)

_SERVICE_KEY = "/admin/service-keys/{keyId:uuid}"
list_service_keys = get("/admin/service-keys", operation_id="listServiceKeys", opt=OPERATOR)(_list)
rotate_service_key = post(f"{_SERVICE_KEY}/rotate", operation_id="rotateServiceKey", opt=OPERATOR, status_code=200)(
    _rotate
)
revoke_service_key = delete(_SERVICE_KEY, operation_id="revokeServiceKey", opt=OPERATOR)(_revoke)
