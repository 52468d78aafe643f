import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp

from domain.errors import CasewrightError, Invalid, Unavailable

_FIRST_TENANT = "default"


@dataclass
class Client:
    http: aiohttp.ClientSession
    url: str
    tenant: str = ""

    async def call(self, method: str, path: str, **options: Any) -> Any:
        async with self._request(method, path, **options) as response:
            return await response.json()

    async def everything(self, path: str) -> list[Any]:
        items: list[Any] = []
        while True:
            page = await self.call("GET", path, params={"page": len(items) // 200 + 1, "pageSize": 200})
            items += page["items"]
            if len(page["items"]) < 200:
                return items

    async def events(self, path: str, body: object) -> AsyncIterator[tuple[str, Any]]:
        async with self._request("POST", path, json=body, params={"stream": "true"}) as response:
            name = ""
            async for line in response.content:
                field, _, value = line.decode().partition(": ")
                if field == "event":
                    name = value.strip()
                elif field == "data":
                    yield name, json.loads(value)

    @asynccontextmanager
    async def _request(self, method: str, path: str, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {"X-Tenant-Id": self.tenant} if self.tenant else {}
        try:
            async with self.http.request(method, self.url + path, headers=headers, **options) as response:
                if not response.ok:
                    problem = await response.json()
                    raise CasewrightError(problem.get("message", f"HTTP {response.status}"), problem.get("code"))
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"No answer from Casewright at {self.url}: {error}") from error


@asynccontextmanager
async def connected(url: str, key: str, tenant: str | None) -> AsyncIterator[Client]:
    async with aiohttp.ClientSession(
        headers={"Authorization": f"Bearer {key}"},
        timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=120),
        read_bufsize=2**20,  # the final event is one line, with all its sources
    ) as http:
        client = Client(http, url.rstrip("/"))
        client.tenant = tenant or (await client.call("GET", "/me"))["tenantId"] or await _only_tenant(client)
        yield client


async def _only_tenant(client: Client) -> str:
    if "operate" not in (await client.call("GET", "/me"))["permissions"]:
        raise Invalid("This key must name a tenant with --tenant.")
    ids: list[str] = [tenant["id"] for tenant in (await client.call("GET", "/admin/tenants"))["items"]]
    if len(ids) > 1:
        raise Invalid(f"There are several tenants ({', '.join(ids)}). Name one with --tenant.")
    if not ids:
        await client.call("POST", "/admin/tenants", json={"id": _FIRST_TENANT, "name": "Default"})
    return ids[0] if ids else _FIRST_TENANT
