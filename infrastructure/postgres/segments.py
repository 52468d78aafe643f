from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

import msgspec
from sqlalchemy import text

from domain.knowledge.document import Document
from domain.knowledge.knowledge_base import Audience
from domain.knowledge.search import Hit, SearchedBase
from domain.knowledge.segment import Segment, Segmented
from infrastructure.postgres.rows import Rows, mine
from infrastructure.postgres.tables import segments

_BATCH = 250  # small enough that encoding one does not stall the event loop

_NOTE_CHANGE = text("""
    UPDATE knowledge_bases SET revision = revision + 1, segment_count = segment_count + :added
    WHERE tenant_id = :tenant AND id = :id
""")
# COPY would be faster, but row-level security rules it out.
_INSERT = text("""
    INSERT INTO segments (tenant_id, kb_id, document_id, position, content, headings, page, terms)
    SELECT :tenant, :kb_id, :document_id, :offset + n - 1, s->>'content', s->'headings', (s->>'page')::int,
           decode(CAST(:terms AS jsonb)->>(n::int - 1), 'base64')
    FROM jsonb_array_elements(CAST(:segments AS jsonb)) WITH ORDINALITY AS given (s, n)
""")
_SCOPE = text("""
    SELECT id, priority, revision, segment_count FROM knowledge_bases
    WHERE tenant_id = :tenant AND enabled AND audience = ANY(:audiences) AND segment_count > 0
""")
_HITS = text("""
    SELECT s.id AS segment_id, s.document_id, s.kb_id, d.name AS source, s.content, s.headings, s.page
    FROM segments s
    JOIN documents d ON (d.tenant_id, d.id) = (s.tenant_id, s.document_id)
    JOIN knowledge_bases b ON (b.tenant_id, b.id) = (d.tenant_id, d.kb_id)
    WHERE s.tenant_id = :tenant AND s.id = ANY(CAST(:ids AS bigint[]))
      AND b.enabled AND b.audience = ANY(:audiences)
""")


async def note_change(rows: Rows, kb_id: UUID, added: int) -> None:
    await rows.run(_NOTE_CHANGE, id=kb_id, added=added)


@dataclass(frozen=True)
class SegmentRows:
    rows: Rows

    async def replace(self, document: Document, segmented: Segmented) -> None:
        await self.rows.run(segments.delete().where(mine(segments), segments.c.document_id == document.id))
        for offset in range(0, len(segmented.segments), _BATCH):
            await self.rows.run(
                _INSERT,
                kb_id=document.kb_id,
                document_id=document.id,
                offset=offset,
                segments=msgspec.json.encode(segmented.segments[offset : offset + _BATCH]).decode(),
                terms=msgspec.json.encode(segmented.terms[offset : offset + _BATCH]).decode(),
            )
        await note_change(self.rows, document.kb_id, len(segmented.segments) - document.segment_count)

    async def following(self, document_id: UUID, position: int, limit: int) -> dict[int, Segment]:
        s = segments.c
        query = (
            segments.select()
            .with_only_columns(s.id, s.content, s.headings, s.page)
            .where(mine(segments), s.document_id == document_id, s.position >= position)
        )
        found = await self.rows.run(query.order_by(s.position).limit(limit))
        return {id: Segment(content, tuple(headings), page) for id, content, headings, page in found}

    async def scope(self, audience: Audience) -> list[SearchedBase]:
        return await self.rows.all(SearchedBase, _SCOPE, audiences=_readable(audience))

    async def hits(self, ids: Collection[int], audience: Audience) -> list[Hit]:
        return await self.rows.all(Hit, _HITS, ids=list(ids), audiences=_readable(audience))


def _readable(audience: Audience) -> list[str]:
    return [readable.value for readable in audience.may_read]
