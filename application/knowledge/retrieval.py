import asyncio
from dataclasses import dataclass, replace

from application.store import Store
from domain.access.actor import Actor
from domain.knowledge.knowledge_base import Audience
from domain.knowledge.ports import KeywordIndex, VectorStore
from domain.knowledge.relevance import relevance, understands
from domain.knowledge.search import Found
from domain.models.embedding import Embeddings
from domain.text import language_of

_CANDIDATES = 20  # from each method


@dataclass(frozen=True)
class HybridRetriever:
    store: Store
    keywords: KeywordIndex
    embeddings: Embeddings
    vectors: VectorStore

    async def search(self, actor: Actor, audience: Audience, question: str, limit: int) -> Found:
        async with self.store.transaction(actor) as tx:
            scope = await tx.segments.scope(audience)
        if not scope:
            return Found([], ())

        wanted = max(limit, _CANDIDATES)
        by_keyword = self.keywords.search(actor, scope, question, wanted)
        embedder = self.embeddings.embedder
        if embedder and understands(scale := embedder.model.scales[language_of(question)]):
            matches, vector = await asyncio.gather(by_keyword, embedder.embed_question(question))
            cosines = await self.vectors.nearest(actor, embedder.model, scope, vector, wanted, matches.best)
            closeness = {id: scale.closeness(cosine) for id, cosine in cosines.items()}
        else:
            matches, closeness = await by_keyword, {}

        ids = sorted({*matches.best, *closeness})
        scores = {id: relevance(m, closeness.get(id)) for id, m in zip(ids, matches.of(ids), strict=True)}
        # The indexes only propose. What the audience may read is decided here, by the database.
        async with self.store.transaction(actor) as tx:
            hits = await tx.segments.hits(sorted(ids, key=lambda id: -scores[id])[: limit * 2], audience)
        priority = {base.id: base.priority for base in scope}
        hits.sort(key=lambda hit: (-scores[hit.segment_id], -priority.get(hit.kb_id, 0), hit.segment_id))
        best = [replace(hit, score=round(scores[hit.segment_id], 4)) for hit in hits[:limit]]
        return Found(best, ("keywords", "vectors") if closeness else ("keywords",))
