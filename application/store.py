from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Protocol

from application.conversations.reports import SessionReports
from application.knowledge.reports import KnowledgeReports
from domain.access.actor import Actor
from domain.access.ports import Changes, Credentials, Keys, Tenants
from domain.catalogue import E, Entries
from domain.conversations.ports import Messages, Sessions
from domain.jobs import Jobs
from domain.knowledge.ports import Documents, Files, Segments, VectorIndexes
from domain.models.settings import ModelSettingsStore, UsageLedger


class Transaction(Protocol):
    """Everything in it sees one tenant only: the actor's."""

    @property
    def tenants(self) -> Tenants: ...
    @property
    def keys(self) -> Keys: ...
    @property
    def credentials(self) -> Credentials: ...
    @property
    def changes(self) -> Changes: ...
    @property
    def documents(self) -> Documents: ...
    @property
    def files(self) -> Files: ...
    @property
    def segments(self) -> Segments: ...
    @property
    def vector_index(self) -> VectorIndexes: ...
    @property
    def model_settings(self) -> ModelSettingsStore: ...
    @property
    def usage(self) -> UsageLedger: ...
    @property
    def knowledge_reports(self) -> KnowledgeReports: ...
    @property
    def sessions(self) -> Sessions: ...
    @property
    def messages(self) -> Messages: ...
    @property
    def session_reports(self) -> SessionReports: ...
    @property
    def jobs(self) -> Jobs: ...

    def entries(self, kind: type[E]) -> Entries[E]: ...

    async def lock(self, name: str) -> None:
        """Waits for any other transaction of the tenant that holds the name."""

    async def announce(self, topic: str) -> None:
        """Wakes the topic's listeners in every process, on commit."""


class Store(Protocol):
    def transaction(self, actor: Actor) -> AbstractAsyncContextManager[Transaction]:
        """Commits when the block ends without an error. Never await a model or a client inside it."""


class Signal(Protocol):
    async def wait(self) -> None:
        """Also returns after a short while, as an announcement can be lost: check again and wait again."""


class Signals(Protocol):
    def listen(self, actor: Actor, topic: str) -> AbstractContextManager[Signal]: ...
