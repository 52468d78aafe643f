"""Every HTTP connection to a model, a knowledge source or a web page is made here."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import webencodings
from yarl import URL

from domain.addresses import Download
from domain.errors import Invalid, TooLarge

_REDIRECTS = 5
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_REMEDY = "The operator can allow its host in CASEWRIGHT_ALLOWED_PRIVATE_HOSTS."


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        ip = inner or ip
    return ip.is_global and not ip.is_multicast


class Outbound:
    def __init__(self, allowed_private_hosts: Collection[str]) -> None:
        self._allowed = {host.strip().lower().strip("[]") for host in allowed_private_hosts}
        self._sessions: dict[tuple[bool, str | None], aiohttp.ClientSession] = {}

    def session_for(self, url: str, *, by_operator: bool = False) -> aiohttp.ClientSession:
        """Never let it follow redirects: the next host needs a session chosen for it."""
        parts = URL(url)
        trusted = by_operator or self._is_allowed(parts)
        # A proxy would resolve the host out of our sight, so only the operator's own addresses go through one.
        proxy = getproxies().get(parts.scheme) if by_operator and not proxy_bypass(parts.host or "") else None
        if (trusted, proxy) not in self._sessions:
            # Servers drop an idle connection after five seconds, and a request that meets the drop fails.
            connector = aiohttp.TCPConnector(
                limit=0, keepalive_timeout=3, socket_factory=None if trusted else _public_socket
            )
            self._sessions[trusted, proxy] = aiohttp.ClientSession(
                connector=connector, proxy=proxy, cookie_jar=aiohttp.DummyCookieJar()
            )
        return self._sessions[trusted, proxy]

    async def check(self, url: str, field: str) -> None:
        try:
            parts = URL(url)
        except ValueError:
            parts = URL()
        if parts.scheme not in ("http", "https") or not parts.raw_host or parts.user or parts.password:
            raise Invalid(f"{field} must be an http or https address, without a user or password.", field=field)
        if self._is_allowed(parts):
            return
        # A host that does not resolve now is left to the check at each connection.
        with suppress(OSError, UnicodeError):
            found = await asyncio.get_running_loop().getaddrinfo(parts.raw_host, parts.port)
            if not all(is_public(str(address[0])) for *_, address in found):
                raise Invalid(f"{field} leads to a private address. {_REMEDY}", "private_address", field=field)

    async def fetch(self, url: str, max_bytes: int) -> Download:
        try:
            async with asyncio.timeout(30):
                for _ in range(_REDIRECTS + 1):
                    await self.check(url, "url")
                    async with self.session_for(url).get(url, allow_redirects=False) as response:
                        if response.status == 200:
                            return await _download(response, max_bytes)
                        if not (300 <= response.status < 400 and "Location" in response.headers):
                            raise _not_fetched(f"it answered HTTP {response.status}")
                        url = str(response.url.join(URL(response.headers["Location"])))
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise _not_fetched(f"it did not answer properly ({type(error).__name__})") from error
        raise _not_fetched(f"it redirects more than {_REDIRECTS} times")

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _is_allowed(self, url: URL) -> bool:
        return not self._allowed.isdisjoint({url.host, f"{url.host}:{url.port}"})


async def read_at_most(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    body = bytearray()
    async for received in response.content.iter_any():
        body += received
        if len(body) > max_bytes:
            raise TooLarge(f"The answer from that address is larger than {max_bytes} bytes.", limitBytes=max_bytes)
    return bytes(body)


async def _download(response: aiohttp.ClientResponse, max_bytes: int) -> Download:
    content = await read_at_most(response, max_bytes)
    # Read as browsers do, for whom gb2312 means GBK. The header is not stored, so a byte-order mark takes its place.
    if response.content_type.startswith("text/") and (declared := webencodings.lookup(response.charset or "")):
        content = webencodings.decode(content, declared)[0].encode("utf-8-sig")
    return Download(response.content_type, content)


def _not_fetched(why: str) -> Invalid:
    return Invalid(f"The page could not be fetched: {why}.", "fetch_failed", field="url")


def _public_socket(info: tuple[Any, ...]) -> socket.socket:
    """Sees the very address about to be connected to, so a name that changes its answer gains nothing."""
    family, type, proto, _, address = info
    if not is_public(address[0]):
        raise OSError(f"a private address. {_REMEDY}")
    return socket.socket(family, type, proto)
