import asyncio
import re
from collections import defaultdict
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from application.knowledge.retrieval import HybridRetriever
from application.models.choosing import Draft
from application.services import Services
from application.store import Store
from domain.access.actor import Actor
from domain.clock import Clock
from domain.errors import Invalid, Unavailable
from domain.knowledge.document import IndexStatus
from domain.knowledge.evidence import Evidence
from domain.knowledge.knowledge_base import Audience
from domain.knowledge.measures import Attempt
from domain.knowledge.ports import Knowledge
from domain.knowledge.question_set import QuestionSet, SetQuestion
from domain.knowledge.relevance import Signs
from domain.knowledge.search import Hit, Query, Scope
from domain.knowledge.vector_index import VectorIndex
from domain.paging import Paging
from domain.text import storable

_HITS = 4

Example = tuple[Signs, bool]  # what confidence was estimated from, and whether the best passage was right


@dataclass
class Trial:
    attempts: list[Attempt] = field(default_factory=list)
    keyword_attempts: list[Attempt] = field(default_factory=list)  # as if there were no embedding model
    examples: list[Example] = field(default_factory=list)
    keyword_examples: list[Example] = field(default_factory=list)
    passages: int = 0
    indexing_seconds: float = 0.0


@dataclass(frozen=True)
class Evaluation:
    """Puts a question set through the product's own ingestion and search, in tenants made for it."""

    store: Store
    clock: Clock
    services: Services
    knowledge: Knowledge
    hybrid: HybridRetriever

    async def run(self, questions: QuestionSet, model: Draft | None) -> Trial:
        trial = Trial()
        for part in questions.by_tenant():
            tenant = await self.services.tenancy.create(Actor.system(), uuid4().hex, "Evaluation")
            actor = Actor.system(tenant.id)
            if model:
                await self.services.embedding_setup.update(actor, model, None, "error")
            began = self.clock.elapsed()
            passage_ids = await self._index(actor, part, with_vectors=model is not None)
            trial.indexing_seconds += self.clock.elapsed() - began
            trial.passages += len(part.passages)
            await self._ask(actor, part, passage_ids, trial)
        return trial

    async def _index(self, actor: Actor, part: QuestionSet, *, with_vectors: bool) -> dict[UUID, set[str]]:
        passage_ids, library = defaultdict[UUID, set[str]](set), self.services.library
        for passage in part.passages:
            name = re.sub(r"[\\/:]", " ", passage.id)[:200] + ".txt"
            document = await self.services.uploads.upload(actor, name, storable(passage.whole).encode("utf-8-sig"))
            passage_ids[document.id].add(passage.id)
        while True:
            holdings = (await library.holdings(actor, [document.kb_id]))[document.kb_id]
            if holdings.index_status[IndexStatus.FAILED]:
                [failed] = (await library.documents(actor, Paging(1, 1), None, IndexStatus.FAILED, None)).items
                raise Invalid(f"{part.name}: the passage {failed.name} could not be indexed. {failed.error}")
            if holdings.index_status[IndexStatus.COMPLETED] == holdings.document_count:
                if with_vectors and holdings.vector_count < holdings.segment_count:
                    raise Unavailable(f"{part.name}: not every passage could be embedded.")
                return passage_ids
            await asyncio.sleep(0.1)

    async def _ask(self, actor: Actor, part: QuestionSet, passage_ids: dict[UUID, set[str]], trial: Trial) -> None:
        async with self.store.transaction(actor) as tx:
            scope = Scope(await tx.segments.scope(Query("", Audience.PUBLIC, _HITS)), await tx.vector_index.get())
        relevance = self.hybrid.relevance
        for question in part.questions:

            def attempt(hits: list[Hit], asked: SetQuestion = question) -> Attempt:
                return asked.attempt(
                    [passage_ids[hit.document_id] for hit in hits[:_HITS]], hits[0].score if hits else 0
                )

            def example(evidence: Evidence) -> list[Example]:
                if not evidence.candidates:
                    return []
                return [(relevance.signs(evidence), attempt(relevance.rank(evidence)).is_right)]

            query = Query(storable(question.text), Audience.PUBLIC, _HITS)
            found, (both, _), (keywords, _) = await asyncio.gather(
                self.knowledge.search(actor, query),
                self.hybrid.gather(actor, scope, query),
                self.hybrid.gather(actor, Scope(scope.bases, VectorIndex()), query),
            )
            trial.attempts.append(attempt(found.hits))
            trial.keyword_attempts.append(attempt(relevance.rank(keywords)))
            trial.examples += example(both) if both.with_vectors else []
            trial.keyword_examples += example(keywords)
