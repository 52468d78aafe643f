from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from litestar import delete, get, post, put
from litestar.params import JSONBody, PathParameter, QueryParameter
from msgspec import UNSET, UnsetType

from adapters.http.call import Call
from adapters.http.guard import needs
from adapters.http.wire import Form, Listing, PageNumber, PageSize, Wire, listing, to_wire
from application.knowledge.reports import Holdings
from domain.access.roles import Permission
from domain.knowledge import knowledge_base
from domain.knowledge.document import IndexStatus
from domain.knowledge.knowledge_base import Audience, KnowledgeType
from domain.models.providers import MASK
from domain.paging import Paging

READER = needs(Permission.READ_KNOWLEDGE)
WRITER = needs(Permission.WRITE_KNOWLEDGE)

_ALL = "/admin/kb/knowledge-bases"
_ONE = _ALL + "/{kbId:uuid}"

KbId = Annotated[UUID, PathParameter(name="kbId")]


class OutsideSource(Form, kw_only=True):
    kind: str = "http"
    url: str
    knowledge_id: str = ""
    api_key: str | None = None
    trust_scores: bool = False


class _Options(Form, kw_only=True):
    source: OutsideSource | UnsetType | None = UNSET
    audience: Audience | UnsetType = UNSET
    description: str | UnsetType = UNSET
    priority: int | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET
    chunk_size: int | UnsetType = UNSET
    chunk_overlap: int | UnsetType = UNSET

    def given(self) -> dict[str, Any]:
        source = {"source": knowledge_base.OutsideSource(**self.source.given())} if self.source else {}
        return super().given() | source


class NewKnowledgeBase(_Options):
    name: str
    type: KnowledgeType


class KnowledgeBaseChanges(_Options):
    version: int | UnsetType = UNSET
    name: str | UnsetType = UNSET
    type: KnowledgeType | UnsetType = UNSET


class KnowledgeBase(Wire):
    id: UUID
    version: int
    name: str
    type: KnowledgeType
    audience: Audience
    description: str
    priority: int
    enabled: bool
    chunk_size: int
    chunk_overlap: int
    source: OutsideSource | None
    created_at: datetime
    document_count: int
    segment_count: int
    vector_count: int
    index_status: dict[IndexStatus, int]


@post(_ALL, operation_id="createKnowledgeBase", opt=WRITER)
async def create_knowledge_base(request: Call, data: JSONBody[NewKnowledgeBase]) -> KnowledgeBase:
    return await _counted(request, await request.services.knowledge_bases.create(request.actor, **data.given()))


@get(_ALL, operation_id="listKnowledgeBases", opt=READER)
async def list_knowledge_bases(
    request: Call,
    kind: Annotated[KnowledgeType | None, QueryParameter(name="type")] = None,
    page: PageNumber = 1,
    size: PageSize = 20,
) -> Listing[KnowledgeBase]:
    bases = await request.services.knowledge_bases.page(request.actor, Paging(page, size), type=kind)
    holdings = await request.services.library.holdings(request.actor, [base.id for base in bases.items])
    return listing(KnowledgeBase, bases, lambda base: _spelled(base, holdings[base.id]))


@get(_ONE, operation_id="getKnowledgeBase", opt=READER)
async def get_knowledge_base(request: Call, id: KbId) -> KnowledgeBase:
    return await _counted(request, await request.services.knowledge_bases.get(request.actor, id))


@put(_ONE, operation_id="updateKnowledgeBase", opt=WRITER)
async def update_knowledge_base(request: Call, id: KbId, data: JSONBody[KnowledgeBaseChanges]) -> KnowledgeBase:
    """Changes the fields that are sent. New chunk settings reach a document when it is re-parsed."""
    base = await request.services.knowledge_bases.update(request.actor, id, **data.given())
    return await _counted(request, base)


@delete(_ONE, operation_id="deleteKnowledgeBase", opt=WRITER)
async def delete_knowledge_base(request: Call, id: KbId) -> None:
    await request.services.knowledge_bases.delete(request.actor, id)


async def _counted(request: Call, base: knowledge_base.KnowledgeBase) -> KnowledgeBase:
    holdings = await request.services.library.holdings(request.actor, [base.id])
    return _spelled(base, holdings[base.id])


def _spelled(base: knowledge_base.KnowledgeBase, holdings: Holdings) -> KnowledgeBase:
    source = base.source and replace(base.source, api_key=base.source.api_key and MASK)
    return to_wire(KnowledgeBase, base, holdings, source=source)
