from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import any_, bindparam, select, text

from domain.knowledge.document import Document, Stage
from infrastructure.postgres.rows import Rows, columns_of, mine
from infrastructure.postgres.segments import note_change
from infrastructure.postgres.tables import documents, files

_MINE = documents.select().where(mine(documents))
_LOCKED = _MINE.where(documents.c.id == bindparam("id")).with_for_update()
# The knowledge base first: deleting it locks in that order, and the other order would deadlock.
_LOCK_ITS_BASE = text("""
    SELECT 1 FROM knowledge_bases
    WHERE tenant_id = :tenant AND id = (SELECT kb_id FROM documents WHERE tenant_id = :tenant AND id = :id)
    FOR NO KEY UPDATE
""")


@dataclass(frozen=True)
class DocumentRows:
    rows: Rows

    async def add(self, document: Document) -> None:
        await self.rows.insert(documents, columns_of(document))

    async def get(self, id: UUID) -> Document:
        await self.rows.run(_LOCK_ITS_BASE, id=id)
        return await self.rows.one(Document, "document", _LOCKED, id=id)

    async def matching(self, **equal: object) -> list[Document]:
        query = _MINE.where(*(documents.c[name] == value for name, value in equal.items()))
        return await self.rows.all(Document, query.order_by(documents.c.created_at))

    async def from_origin(self, kb_id: UUID, origin: str) -> Document | None:
        query = _MINE.where(documents.c.kb_id == kb_id, any_(documents.c.origins) == origin)
        return next(iter(await self.rows.all(Document, query.order_by(documents.c.created_at))), None)

    async def lacking_vectors(self, generation_id: UUID | None, limit: int | None = None) -> list[UUID]:
        d = documents.c
        lacking = d.generation_id.is_distinct_from(generation_id) | (d.vector_count < d.segment_count)
        query = select(d.id).where(mine(documents), d.stage == Stage.READ, lacking)
        return list((await self.rows.run(query.limit(limit))).scalars())

    async def save(self, document: Document) -> None:
        await self.rows.update(documents, document)

    async def remove(self, document: Document) -> None:
        await self.rows.run(documents.delete().where(mine(documents), documents.c.id == document.id))
        await note_change(self.rows, document.kb_id, -document.segment_count)


@dataclass(frozen=True)
class FileRows:
    rows: Rows

    async def put(self, document_id: UUID, content: bytes) -> None:
        await self.rows.insert(files, {"document_id": document_id, "content": content})

    async def get(self, document_id: UUID) -> bytes:
        query = select(files.c.content).where(mine(files), files.c.document_id == document_id)
        return bytes((await self.rows.run(query)).scalar_one())
