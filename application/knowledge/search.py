import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from application.store import Store
from domain.access.actor import Actor
from domain.errors import Unavailable
from domain.knowledge.ports import Reranker, Retriever
from domain.knowledge.search import Found, Hit, Query, Scope

_RERANKED = 10


@dataclass(frozen=True)
class KnowledgeSearch:
    """Asks the retriever of each kind of knowledge base, and makes one list of their hits."""

    store: Store
    retrievers: Mapping[str, Retriever]
    reranker: Reranker | None

    async def search(self, actor: Actor, query: Query) -> Found:
        async with self.store.transaction(actor) as tx:
            bases, index = await tx.segments.scope(query), await tx.vector_index.get()
        wider = replace(query, limit=max(query.limit, _RERANKED))
        results = await asyncio.gather(
            *(
                retriever.search(actor, Scope(of_kind, index), wider)
                for kind, retriever in self.retrievers.items()
                if (of_kind := [base for base in bases if base.kind == kind])
            )
        )
        priority = {base.id: base.priority for base in bases}
        hits = [hit for result in results for hit in result.hits]
        hits.sort(key=lambda hit: (-hit.score, -priority.get(hit.kb_id, 0)))
        methods = tuple(method for result in results for method in result.methods)
        unavailable = tuple(method for result in results for method in result.unavailable)
        if self.reranker and len(hits) > 1 and hits[0].score < 1:
            try:
                hits[:_RERANKED] = await _reranked(self.reranker, query.question, hits[:_RERANKED])
                methods += ("reranker",)
            except Unavailable:
                unavailable += ("reranker",)
        return Found(hits[: query.limit], methods, unavailable)


async def _reranked(reranker: Reranker, question: str, hits: list[Hit]) -> list[Hit]:
    """It decides the order only. The scores stay in their places, as a cross-encoder's are not calibrated."""
    verdicts = await reranker.judge(question, ["\n".join([*hit.headings, hit.content]) for hit in hits])
    order = sorted(zip(verdicts, hits, strict=True), key=lambda pair: -pair[0])
    return [
        replace(hit, score=place.score, parts=hit.parts | {"reranker": verdict})
        for (verdict, hit), place in zip(order, hits, strict=True)
    ]
