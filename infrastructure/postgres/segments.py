from collections.abc import Collection
from dataclasses import dataclass, fields
from uuid import UUID, uuid4

import msgspec
from sqlalchemy import select, text

from domain.knowledge.document import Document
from domain.knowledge.entry import StoredQuestion
from domain.knowledge.evidence import Passage
from domain.knowledge.knowledge_base import Audience
from domain.knowledge.search import Hit, Query, SearchedBase
from domain.knowledge.segment import Segment, Segmented, StoredSegment
from infrastructure.postgres.rows import Rows, mine
from infrastructure.postgres.tables import segments

s = segments.c

STORED = select(*(s[field.name] for field in fields(StoredSegment))).where(mine(segments))

_BATCH = 250  # small enough that encoding one does not stall the event loop
_OF_DOCUMENT = "tenant_id = :tenant AND document_id = :document"
_WITH_KEYS = "tenant_id = :tenant AND key = ANY(CAST(:keys AS bigint[]))"

_NOTE_CHANGE = text("""
    UPDATE knowledge_bases SET revision = revision + 1, segment_count = segment_count + :added
    WHERE tenant_id = :tenant AND id = :id
""")
_NEXT_POSITION = text(f"SELECT coalesce(max(position) + 1, 0) FROM segments WHERE {_OF_DOCUMENT}")
# COPY would be faster, but row-level security rules it out.
_INSERT = text("""
    INSERT INTO segments (tenant_id, kb_id, document_id, position, enabled, id, content, headings, page, entry, terms)
    SELECT :tenant, :kb_id, :document, :position + n - 1, :enabled, (r->>0)::uuid, r->1->>'content', r->1->'headings',
           (r->1->>'page')::int, nullif(r->1->'entry', 'null'), decode(r->>2, 'base64')
    FROM jsonb_array_elements(CAST(:rows AS jsonb)) WITH ORDINALITY AS given (r, n)
""")
_REMOVE = text(f"""
    DELETE FROM segments WHERE {_OF_DOCUMENT} AND (CAST(:ids AS uuid[]) IS NULL OR id = ANY(CAST(:ids AS uuid[])))
""")
_QUESTIONS = text(f"SELECT id, enabled, entry->>'question' AS question FROM segments WHERE {_OF_DOCUMENT}")
_MARK_EMBEDDED = text(f"UPDATE segments SET generation_id = :generation WHERE {_WITH_KEYS}")
_COUNT = text(f"""
    SELECT count(*), count(*) FILTER (WHERE generation_id = :generation) FROM segments WHERE {_OF_DOCUMENT}
""")
_EXISTING = text(f"SELECT key FROM segments WHERE {_WITH_KEYS}")
_SCOPE = text("""
    SELECT id, name, type, priority, revision, segment_count, source FROM knowledge_bases
    WHERE tenant_id = :tenant AND enabled AND audience = ANY(:audiences) AND (segment_count > 0 OR source IS NOT NULL)
""")
_PASSAGES = text("""
    SELECT s.key, s.id AS segment_id, s.document_id, s.kb_id, b.type, d.name AS source, s.content, s.headings,
           s.page, s.entry, CASE d.kind WHEN 'page' THEN d.origins[1] END AS url, s.terms, s.position,
           CASE d.origins WHEN '{}' THEN d.created_at END AS uploaded_at
    FROM segments s
    JOIN documents d ON (d.tenant_id, d.id) = (s.tenant_id, s.document_id)
    JOIN knowledge_bases b ON (b.tenant_id, b.id) = (d.tenant_id, d.kb_id)
    WHERE s.tenant_id = :tenant AND s.key = ANY(CAST(:keys AS bigint[]))
      AND s.enabled AND d.replaces IS NULL AND b.enabled AND b.audience = ANY(:audiences)
""")


async def note_change(rows: Rows, kb_id: UUID, added: int) -> None:
    await rows.run(_NOTE_CHANGE, id=kb_id, added=added)


@dataclass(frozen=True)
class SegmentRows:
    rows: Rows

    async def get(self, id: UUID) -> StoredSegment:
        return await self.rows.one(StoredSegment, "segment", STORED.where(s.id == id))

    async def append(self, document: Document, segmented: Segmented) -> list[UUID]:
        first, ids = (await self.rows.run(_NEXT_POSITION, document=document.id)).scalar_one(), []
        for at in range(0, len(segmented.segments), _BATCH):
            batch = zip(segmented.segments[at : at + _BATCH], segmented.terms[at : at + _BATCH], strict=True)
            given = [(uuid4(), segment, terms) for segment, terms in batch]
            await self._insert(document.kb_id, document.id, first + at, True, given)
            ids += [id for id, _, _ in given]
        return ids

    async def rewrite(self, stored: StoredSegment, segment: Segment, terms: bytes) -> None:
        await self.rows.run(segments.delete().where(mine(segments), s.key == stored.key))
        await self._insert(
            stored.kb_id, stored.document_id, stored.position, stored.enabled, [(stored.id, segment, terms)]
        )

    async def enable(self, id: UUID, enabled: bool) -> None:
        await self.rows.run(segments.update().where(mine(segments), s.id == id), enabled=enabled)

    async def remove(self, document: Document, ids: Collection[UUID] | None = None) -> None:
        await self.rows.run(_REMOVE, document=document.id, ids=None if ids is None else list(ids))

    async def questions(self, document: Document) -> list[StoredQuestion]:
        return await self.rows.all(StoredQuestion, _QUESTIONS, document=document.id)

    async def without_vectors(self, document_id: UUID, generation_id: UUID, limit: int) -> list[StoredSegment]:
        query = STORED.where(s.document_id == document_id, s.generation_id.is_distinct_from(generation_id))
        return await self.rows.all(StoredSegment, query.order_by(s.position).limit(limit))

    async def mark_embedded(self, keys: Collection[int], generation_id: UUID) -> None:
        await self.rows.run(_MARK_EMBEDDED, keys=list(keys), generation=generation_id)

    async def recount(self, document: Document, *, changed: bool = True) -> None:
        count, embedded = (await self.rows.run(_COUNT, document=document.id, generation=document.generation_id)).one()
        if changed:
            await note_change(self.rows, document.kb_id, count - document.segment_count)
        document.segment_count, document.vector_count = count, embedded

    async def existing(self, keys: Collection[int]) -> set[int]:
        return set((await self.rows.run(_EXISTING, keys=list(keys))).scalars())

    async def scope(self, query: Query) -> list[SearchedBase]:
        bases = await self.rows.all(SearchedBase, _SCOPE, audiences=_readable(query.audience))
        return [base for base in bases if query.kb_ids is None or base.id in query.kb_ids]

    async def passages(self, keys: Collection[int], audience: Audience) -> dict[int, Passage]:
        found = await self.rows.run(_PASSAGES, keys=list(keys), audiences=_readable(audience))
        names = list(found.keys())
        return {row[0]: Passage(msgspec.convert(dict(zip(names, row, strict=True)), Hit), *row[-3:]) for row in found}

    async def _insert(
        self, kb_id: UUID, document_id: UUID, position: int, enabled: bool, given: list[tuple[UUID, Segment, bytes]]
    ) -> None:
        encoded = msgspec.json.encode(given).decode()
        await self.rows.run(
            _INSERT, kb_id=kb_id, document=document_id, position=position, enabled=enabled, rows=encoded
        )


def _readable(audience: Audience) -> list[str]:
    return [readable.value for readable in audience.may_read]
