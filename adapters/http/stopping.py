import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from litestar import Litestar
from litestar.types import ASGIApp, Receive, Scope, Send

from domain.errors import Unavailable


def stopping() -> Unavailable:
    return Unavailable("The server is stopping. Try again in a moment.", "stopping")


class LastRequests:
    """The server cancels a request only when it is stopping and the time for finishing has run out.

    It does not wait for what the request does next, which is to store its reply and tell its caller.
    """

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any] | None] = set()

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def tracked(scope: Scope, receive: Receive, send: Send) -> None:
            self._running.add(task := asyncio.current_task())
            try:
                await app(scope, receive, send)
            except asyncio.CancelledError:
                raise stopping() from None
            finally:
                self._running.discard(task)

        return tracked

    @asynccontextmanager
    async def awaited(self, _: Litestar) -> AsyncIterator[None]:
        yield
        if tasks := [task for task in self._running if task]:
            await asyncio.wait(tasks, timeout=5)
