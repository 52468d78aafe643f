from dataclasses import dataclass

from application.models.tenant_models import TenantModels
from application.store import Store
from domain.access.actor import Actor
from domain.assistants.assistant import Assistant
from domain.conversations import prompts
from domain.conversations.history import Memory, needs_summary, rounds_to_summarise
from domain.conversations.jobs import SummariseSession
from domain.models.chat import complete
from domain.models.tokens import clip_to_tokens
from domain.text import language_of

_MOST_ROUNDS = 400


@dataclass(frozen=True)
class Summaries:
    store: Store
    assistant: Assistant
    models: TenantModels

    async def summarise(self, job: SummariseSession) -> None:
        actor, budget = Actor.system(job.tenant_id), self.assistant.history_tokens
        async with self.store.transaction(actor) as tx:
            session = await tx.sessions.get(job.session_id)
            rounds = await tx.messages.earliest(session, _MOST_ROUNDS)
            model = self.models.chat(actor, await tx.model_settings.get())
        oldest = rounds_to_summarise(rounds, budget)
        if not (model and oldest and needs_summary(Memory.of(session.summary, rounds), budget)):
            return
        language, limit = language_of(oldest[-1].question.content), self.assistant.summary_tokens
        request = prompts.summarising(Memory.of(session.summary, oldest), language, limit)
        summary = clip_to_tokens((await complete(model, request))[0], limit)
        async with self.store.transaction(actor) as tx:
            await tx.sessions.save_summary(session, summary, oldest[-1].reply.position)
            await tx.jobs.enqueue(job)  # a backlog takes several passes; the last finds nothing to do
