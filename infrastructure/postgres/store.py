from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sqlalchemy import text

from application.store import Transaction
from domain.access.actor import Actor
from domain.catalogue import E
from infrastructure.postgres.access import ChangeRows, KeyRows, TenantRows
from infrastructure.postgres.conversations import MessageRows, SessionRows
from infrastructure.postgres.database import Database
from infrastructure.postgres.documents import DocumentRows, FileRows
from infrastructure.postgres.entries import EntryRows
from infrastructure.postgres.job_queue import JobQueue, JobRows
from infrastructure.postgres.knowledge_reports import KnowledgeReportRows
from infrastructure.postgres.models import ModelSettingsRows, UsageRows, VectorIndexRows
from infrastructure.postgres.presence import CHANNEL, Presence, payload_of
from infrastructure.postgres.rows import Rows
from infrastructure.postgres.segments import SegmentRows
from infrastructure.postgres.session_reports import SessionReportRows

_NOTIFY = text(f"SELECT pg_notify('{CHANNEL}', :payload)")


class PostgresTransaction:
    def __init__(self, rows: Rows, queue: JobQueue, writer: int) -> None:
        self._rows = rows
        self.tenants = TenantRows(rows)
        self.keys = self.credentials = KeyRows(rows)
        self.changes = ChangeRows(rows)
        self.documents = DocumentRows(rows)
        self.files = FileRows(rows)
        self.segments = SegmentRows(rows)
        self.vector_index = VectorIndexRows(rows)
        self.model_settings = ModelSettingsRows(rows)
        self.usage = UsageRows(rows)
        self.knowledge_reports = KnowledgeReportRows(rows)
        self.sessions = SessionRows(rows)
        self.messages = MessageRows(rows, writer)
        self.session_reports = SessionReportRows(rows)
        self.jobs = JobRows(rows, queue)

    def entries(self, kind: type[E]) -> EntryRows[E]:
        return EntryRows(self._rows, kind)

    async def lock(self, name: str) -> None:
        await self._rows.lock(name)

    async def announce(self, topic: str) -> None:
        await self._rows.run(_NOTIFY, payload=payload_of(self._rows.tenant_id, topic))


@dataclass(frozen=True)
class PostgresStore:
    database: Database
    queue: JobQueue
    presence: Presence

    @asynccontextmanager
    async def transaction(self, actor: Actor) -> AsyncIterator[Transaction]:
        async with self.database.transaction(actor) as rows:
            yield PostgresTransaction(rows, self.queue, self.presence.lock_id)
