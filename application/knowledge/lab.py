from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from uuid import UUID, uuid4

from application.conversations.turn import Turn
from application.models.tenant_models import TenantModels
from application.store import Store
from domain.access.actor import Actor
from domain.access.roles import Permission
from domain.assistants.assistant import Assistant
from domain.clock import Clock
from domain.conversations.events import Prepared, TurnEvent
from domain.conversations.history import Memory
from domain.conversations.ports import Outcome
from domain.conversations.question import Question
from domain.conversations.trace import Trace
from domain.knowledge.knowledge_base import Audience, KnowledgeBase
from domain.knowledge.ports import Knowledge
from domain.text import check_length


@dataclass(frozen=True, slots=True, kw_only=True)
class Experiment:
    query: str
    kb_ids: tuple[UUID, ...] | None = None
    top_k: int | None = None
    audience: Audience = Audience.STAFF
    generate: bool = True
    llm_provider: str | None = None


class _NoEffects:
    async def recall(self) -> Memory:
        return Memory()

    async def save(self, outcome: Outcome) -> None:
        """An experiment belongs to no session."""


@dataclass(frozen=True)
class Lab:
    """A live turn's own code, with other settings and without its effects."""

    store: Store
    clock: Clock
    assistant: Assistant
    models: TenantModels
    knowledge: Knowledge

    async def run(self, actor: Actor, experiment: Experiment) -> AsyncGenerator[TurnEvent, None]:
        actor.require(Permission.READ_KNOWLEDGE)
        check_length("query", experiment.query, self.assistant.max_message_characters)
        async with self.store.transaction(actor) as tx:
            for id in set(experiment.kb_ids or ()):
                await tx.entries(KnowledgeBase).get(id)
            settings = await tx.model_settings.get()
        assistant = replace(
            self.assistant,
            model=self.models.chat(actor, settings, experiment.llm_provider),
            top_k=experiment.top_k or self.assistant.top_k,
            kb_ids=experiment.kb_ids or None,
            recognises_intents=False,
        )
        turn = Turn(
            actor=actor,
            audience=experiment.audience,
            question=Question(session_id="", text=experiment.query, channel_type="lab"),
            message_id=uuid4(),
            assistant=assistant,
            knowledge=self.knowledge,
            trace=Trace(self.clock),
            effects=_NoEffects(),
        )
        async with aclosing(turn.run()) as events:
            async for event in events:
                yield event
                if isinstance(event, Prepared) and not experiment.generate:
                    return
