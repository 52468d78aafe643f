"""One serving process: the HTTP application, and the background work that runs beside it."""

import asyncio
import multiprocessing
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import structlog
from litestar import Litestar

from adapters.http.app import create_app
from adapters.worker.handlers import CONCURRENCY
from bootstrap.container import Container
from bootstrap.logs import set_up_logs
from bootstrap.settings import Settings
from domain.errors import Unavailable
from domain.health import Condition

log = structlog.get_logger()


def application(settings: Settings) -> Litestar:
    set_up_logs(settings.log_level)
    container = Container(settings=settings)
    return create_app(container.services(), settings.heartbeat_seconds, lambda: running(container))


@asynccontextmanager
async def running(container: Container) -> AsyncIterator[None]:
    queue, presence = container.queue(), container.presence()
    for handler in container.handlers():
        queue.register(handler)
    _stop_with_parent()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(container.database().close)
        stack.push_async_callback(container.outbound().close)
        if qdrant := container.qdrant():
            stack.push_async_callback(qdrant.close)
        await stack.enter_async_context(_in_background(presence.run()))
        await stack.enter_async_context(queue.app.open_async())
        await container.embedders().check()  # loads the model if it is on disk, and otherwise begins to download it
        await presence.connected.wait()
        workers = (queue.work(name, concurrency) for name, concurrency in CONCURRENCY.items())
        async with _in_background(queue.sweep(), _catch_up(container), *workers):
            yield


async def _catch_up(container: Container) -> None:
    """At the start, as the server's model or store may be another than last time; and when the model arrives."""
    had_model = None
    while not had_model:
        has_model = (await container.embedders().check()).status is Condition.OK
        with suppress(Unavailable):
            if has_model != had_model:
                await container.generations().catch_up_everyone()
                had_model = has_model
        await asyncio.sleep(1)


@asynccontextmanager
async def _in_background(*work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    for task in tasks:
        task.add_done_callback(_stop_on_crash)
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _stop_on_crash(task: asyncio.Task[None]) -> None:
    # A server that accepts uploads and never indexes them is worse than one that stops and is restarted.
    if not task.cancelled() and task.exception() and not task.cancelling():
        log.error("background work crashed; stopping", exc_info=task.exception())
        signal.raise_signal(signal.SIGTERM)


def _stop_with_parent() -> None:
    """A worker whose supervisor was killed would keep the port from the next start."""
    if parent := multiprocessing.parent_process():
        loop = asyncio.get_running_loop()

        def stop() -> None:
            loop.remove_reader(parent.sentinel)
            signal.raise_signal(signal.SIGTERM)

        loop.add_reader(parent.sentinel, stop)
