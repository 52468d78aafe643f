import asyncio
from dataclasses import dataclass
from uuid import uuid5

import aiohttp
import msgspec
import structlog

from domain.access.actor import Actor
from domain.errors import TooLarge
from domain.knowledge.evidence import Candidate, Evidence, Passage
from domain.knowledge.knowledge_base import OutsideSource
from domain.knowledge.relevance import Relevance
from domain.knowledge.search import Found, Hit, Query, Scope, SearchedBase
from domain.knowledge.segment import Segment
from domain.text import storable
from infrastructure.keywords.analysis import asked, packed_terms
from infrastructure.keywords.bm25 import Matches, Part
from infrastructure.outbound import Outbound, read_at_most

log = structlog.get_logger()

_SECONDS = 5
_LONGEST_PASSAGE = 4000


class _Record(msgspec.Struct):
    content: str | None = None
    score: float | None = None
    title: str | None = None


class _Answer(msgspec.Struct):
    records: list[_Record]


@dataclass(frozen=True)
class HttpRetriever:
    """Speaks the external knowledge API that Dify defined, which several knowledge systems already serve."""

    outbound: Outbound
    relevance: Relevance

    async def search(self, actor: Actor, scope: Scope, query: Query) -> Found:
        answers = await asyncio.gather(*(self._ask(base, base.source, query) for base in scope.bases if base.source))
        return Found(
            [hit for hits in answers for hit in hits or ()],
            ("http",) if any(hits is not None for hits in answers) else (),
            ("http",) if None in answers else (),
        )

    async def _ask(self, base: SearchedBase, source: OutsideSource, query: Query) -> list[Hit] | None:
        body = {
            "knowledge_id": source.knowledge_id,
            "query": query.question,
            "retrieval_setting": {"top_k": query.limit, "score_threshold": 0.0},
        }
        headers = {"Authorization": f"Bearer {source.api_key}"} if source.api_key else {}
        http = self.outbound.session_for(source.url)
        try:
            async with (
                asyncio.timeout(_SECONDS),
                http.post(source.url, json=body, headers=headers, allow_redirects=False) as response,
            ):
                response.raise_for_status()
                records = msgspec.json.decode(await read_at_most(response, 2**21), type=_Answer).records
        except (aiohttp.ClientError, TimeoutError, ValueError, TooLarge) as error:
            cause = getattr(error, "status", type(error).__name__)
            log.warning("an outside knowledge base did not answer", kb_id=str(base.id), cause=cause)
            return None
        hits = [_hit(base, record) for record in records[: query.limit] if (record.content or "").strip()]
        if source.trust_scores or not hits:
            return hits
        return await asyncio.to_thread(self._rescored, query.question, hits)

    def _rescored(self, question: str, hits: list[Hit]) -> list[Hit]:
        passages = [Passage(hit, packed_terms(Segment(hit.content).sentences(hit.source))) for hit in hits]
        keys = range(len(hits))
        matches = Matches([Part(keys, [passage.packed_terms for passage in passages])], asked(question), len(hits))
        bm25 = matches.bm25(keys)
        candidates = [Candidate(p, matches.in_detail(bm25[key], p.packed_terms)) for key, p in enumerate(passages)]
        return self.relevance.rank(Evidence.of(candidates, len(hits), with_vectors=False, is_bare=matches.is_bare))


def _hit(base: SearchedBase, record: _Record) -> Hit:
    title, content = storable(record.title or base.name)[:255], storable(record.content or "")[:_LONGEST_PASSAGE]
    return Hit(
        segment_id=uuid5(base.id, content),
        document_id=uuid5(base.id, title),
        kb_id=base.id,
        type=base.type,
        source=title,
        content=content,
        score=min(max(record.score or 0.0, 0.0), 0.9999),  # 1 is kept for an entry's very question
        parts={"outside": record.score or 0.0},
    )
