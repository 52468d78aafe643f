import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import psycopg
import structlog
from procrastinate import App, BaseRetryStrategy, JobContext, PsycopgConnector, RetryDecision
from procrastinate.exceptions import ProcrastinateException
from sqlalchemy import text

from application.jobs import Handler
from domain.errors import CasewrightError, NotFound
from domain.jobs import Job
from infrastructure.postgres.rows import Rows

log = structlog.get_logger()

_ATTEMPTS = 10
_HEARTBEAT_SECONDS = 2
_STALLED_AFTER_SECONDS = 10

# Not procrastinate's queueing lock, which makes a retry fail while a twin is waiting. The row lock keeps
# the waiting job from starting before this transaction's work can be seen.
_WAITING = text("""
    SELECT 1 FROM procrastinate_jobs
    WHERE status = 'todo' AND queue_name = :queue AND task_name = :name AND args = CAST(:args AS jsonb)
      AND coalesce(scheduled_at, now()) <= now() + make_interval(secs => :after)
    LIMIT 1 FOR SHARE SKIP LOCKED
""")


class _Backoff(BaseRetryStrategy):
    def get_retry_decision(self, *, exception: BaseException, job: Any) -> RetryDecision:
        return RetryDecision(retry_in={"seconds": 2 ** min(job.attempts, 6)})


class JobQueue:
    def __init__(self, url: str) -> None:
        self.app = App(connector=PsycopgConnector(conninfo=url, min_size=1, max_size=2, configure=_drop_rights))

    def register(self, handler: Handler[Any]) -> None:
        async def perform(context: JobContext, /, **arguments: Any) -> None:
            # Counted here rather than on failure: a job that kills its process never reports one.
            action = handler.run if context.job.attempts < _ATTEMPTS else handler.give_up
            try:
                if action:
                    await action(msgspec.convert(arguments, handler.kind))
            except NotFound:
                pass
            except Exception as error:
                known = isinstance(error, CasewrightError)
                log.warning("a job failed", job=handler.kind.name, cause=str(error), exc_info=not known, **arguments)
                raise

        kind = handler.kind
        self.app.task(name=kind.name, queue=kind.queue, pass_context=True, retry=_Backoff())(perform)

    async def work(self, queue: str, concurrency: int) -> None:
        while True:
            # procrastinate's worker ends when it loses the database.
            try:
                await self.app.run_worker_async(
                    queues=[queue],
                    concurrency=concurrency,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    fetch_job_polling_interval=1,
                    update_heartbeat_interval=_HEARTBEAT_SECONDS,
                    shutdown_graceful_timeout=1,
                )
            except (ProcrastinateException, psycopg.Error) as error:
                log.warning("the job worker lost the database", queue=queue, cause=type(error).__name__)
            if (task := asyncio.current_task()) and task.cancelling():
                return
            await asyncio.sleep(1)

    async def sweep(self) -> None:
        """Returns the jobs of dead workers to the queue."""
        jobs = self.app.job_manager
        while True:
            # Another process may sweep the same job first, or the database may be away: try again later.
            with suppress(ProcrastinateException):
                for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=_STALLED_AFTER_SECONDS):
                    await jobs.retry_job(job)
            await asyncio.sleep(_HEARTBEAT_SECONDS)


@dataclass(frozen=True)
class JobRows:
    rows: Rows
    queue: JobQueue

    async def enqueue(self, job: Job, after_seconds: float = 0) -> None:
        connection = (await self.rows.connection.get_raw_connection()).driver_connection
        later: Any = {"schedule_in": {"seconds": after_seconds}} if after_seconds else {}
        deferrer = self.queue.app.configure_task(job.name, queue=job.queue, connection=connection, **later)
        await deferrer.defer_async(**msgspec.to_builtins(job))

    async def enqueue_once(self, job: Job, after_seconds: float = 0) -> None:
        arguments = msgspec.json.encode(job).decode()
        waiting = await self.rows.run(_WAITING, queue=job.queue, name=job.name, args=arguments, after=after_seconds)
        if not waiting.first():
            await self.enqueue(job, after_seconds)


async def _drop_rights(connection: psycopg.AsyncConnection[Any]) -> None:
    await connection.execute("SELECT set_config('role', (session_user || '_app')::name, false)")
    await connection.commit()
