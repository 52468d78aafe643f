import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any, Generic, TypeVar

import msgspec
from litestar import Response
from litestar.response.base import ASGIResponse
from litestar.types import Receive, Scope, Send

from adapters.http.errors import problem_of
from adapters.http.stopping import stopping

T = TypeVar("T")

_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-cache, no-transform",
    "x-accel-buffering": "no",  # nginx would otherwise hold the deltas back
}
_encode = msgspec.json.Encoder().encode


def frame(event: bytes, data: object) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (event, _encode(data))


class EventStream(Response[Any], Generic[T]):
    """Litestar's own stream leaves its source unclosed when the client goes, and so a reply unsaved."""

    def __init__(self, events: AsyncGenerator[T, None], spell: Callable[[T], bytes], heartbeat: float) -> None:
        super().__init__(b"")
        self._sender = _Sender(events, spell, heartbeat)

    def to_asgi_response(self, *_: Any, **__: Any) -> ASGIResponse:
        return self._sender


class _Sender(ASGIResponse, Generic[T]):
    def __init__(self, events: AsyncGenerator[T, None], spell: Callable[[T], bytes], heartbeat: float) -> None:
        self._events, self._spell, self._heartbeat = events, spell, heartbeat

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(body: bytes, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": more})

        async def relay() -> None:
            try:
                async for event in self._events:
                    if body := self._spell(event):
                        await write(body)
            except Exception as error:
                await write(frame(b"error", problem_of(error)[1]))

        async def until_client_leaves() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        async with aclosing(self._events):
            headers = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            tasks = [asyncio.create_task(relay()), asyncio.create_task(until_client_leaves())]
            last = b""
            try:
                while not (await asyncio.wait(tasks, timeout=self._heartbeat, return_when="FIRST_COMPLETED"))[0]:
                    await write(b": heartbeat\n\n")
            except asyncio.CancelledError:
                last = frame(b"error", problem_of(stopping())[1])
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
            await write(last, more=False)
