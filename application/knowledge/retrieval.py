from dataclasses import dataclass, replace

from application.store import Store
from domain.access.actor import Actor
from domain.errors import Unavailable
from domain.knowledge.evidence import CANDIDATES, SHORTLIST, Candidate, Evidence, Similarity, shortlist
from domain.knowledge.ports import KeywordIndex, VectorStore
from domain.knowledge.relevance import Relevance
from domain.knowledge.search import Found, Query, Scope
from domain.models.embedding import Embedders, EmbeddingUnavailable
from domain.text import language_of


@dataclass(frozen=True)
class HybridRetriever:
    """Searches the tenant's own documents, by keyword and by vector."""

    store: Store
    keywords: KeywordIndex
    embedders: Embedders
    vectors: VectorStore
    relevance: Relevance

    async def search(self, actor: Actor, scope: Scope, query: Query) -> Found:
        evidence, vectors_failed = await self.gather(actor, scope, query)
        methods = ("keywords", "vectors") if evidence.with_vectors else ("keywords",)
        hits = [
            replace(hit, score=1.0) if hit.entry and hit.entry.is_asked_by(query.question) else hit
            for hit in self.relevance.rank(evidence)
        ]
        return Found(
            sorted(hits, key=lambda hit: -hit.score)[: query.limit], methods, ("vectors",) if vectors_failed else ()
        )

    async def gather(self, actor: Actor, scope: Scope, query: Query) -> tuple[Evidence, bool]:
        wanted = max(query.limit, CANDIDATES)
        matches = await self.keywords.search(actor, scope.bases, query.question, wanted)
        similar, failed = dict[int, Similarity](), False
        try:
            if not matches.is_code:  # to a model, all order numbers look alike
                similar = await self._similar(actor, scope, query.question, wanted, matches.best)
        except Unavailable:
            if scope.index.target and scope.index.target.settings.on_failure == "error":
                raise
            failed = True
        if matches.best and matches.best[0] not in similar:
            similar = {}  # the likeliest segment has no vectors yet, and must not lose for that

        bm25 = matches.bm25([*matches.exact, *matches.best, *similar])
        keys = list(dict.fromkeys([*shortlist(bm25, similar, max(query.limit, SHORTLIST)), *matches.exact]))
        # The indexes only propose. What the audience may read is decided here, by the database.
        async with self.store.transaction(actor) as tx:
            passages = await tx.segments.passages(keys, query.audience)
        candidates = [
            Candidate(
                passages[key],
                matches.in_detail(bm25[key], passages[key].packed_terms),
                similar[key].focused if key in similar else 0.0,
            )
            for key in keys
            if key in passages
        ]
        return Evidence.of(candidates, matches.corpus_size, with_vectors=bool(similar), is_bare=matches.is_bare), failed

    async def _similar(
        self, actor: Actor, scope: Scope, question: str, limit: int, also: list[int]
    ) -> dict[int, Similarity]:
        """If the old model is no longer to be had, the half-built generation is better than none."""
        failure, language = None, language_of(question)
        for generation in (scope.index.serving, scope.index.building):
            if not generation or not (scale := generation.model.scales[language]).understood:
                continue
            try:
                embedder = await self.embedders.open(generation.settings.choice, generation.settings.fallback)
                if generation.is_of(self.vectors.name, embedder.fingerprint):
                    [vector] = await embedder.embed_questions([question])
                    generation.model.check_made(vector)
                    return await self.vectors.nearest(actor, generation, scope.bases, vector, scale, limit, also)
            except EmbeddingUnavailable as error:
                failure = error
        if failure:
            raise failure
        return {}
