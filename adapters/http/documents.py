from datetime import datetime
from typing import Annotated
from uuid import UUID

from litestar import delete, get, post, put
from litestar.datastructures import UploadFile
from litestar.params import FromQuery, JSONBody, MultipartBody, PathParameter, QueryParameter
from msgspec import UNSET, UnsetType

from adapters.http.call import Call
from adapters.http.forms import check_form
from adapters.http.knowledge_bases import READER, WRITER
from adapters.http.wire import Form, Listing, PageNumber, PageSize, Wire, listing, to_wire
from domain.knowledge.document import DocumentKind, IndexStatus
from domain.models.chat import Utterance
from domain.paging import Paging

_ALL = "/admin/kb/documents"
_ONE = _ALL + "/{documentId:uuid}"

DocumentId = Annotated[UUID, PathParameter(name="documentId")]


class Upload(Form):
    file: UploadFile
    kb_id: UUID | None = None
    origin: str | None = None
    replaces: UUID | None = None
    discard_edits: bool = False


class NewPage(Form):
    url: str
    kb_id: UUID | None = None
    discard_edits: bool = False


class NewTranscript(Form):
    name: str
    messages: list[Utterance]
    kb_id: UUID | None = None
    customer_id: str | None = None


class SegmentChanges(Form):
    content: str | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET


class UploadRules(Wire):
    formats: list[str]
    max_megabytes: int


class Queued(Wire):
    job_id: UUID
    document_id: UUID
    kb_id: UUID


class _Indexed(Wire):
    job_id: UUID
    status: IndexStatus
    progress: int
    error: str | None
    error_code: str | None
    warnings: list[str]
    segment_count: int


class IndexJob(_Indexed):
    document_id: UUID


class Document(_Indexed):
    id: UUID
    kb_id: UUID
    kind: DocumentKind
    name: str
    origins: list[str]
    replaces: UUID | None
    size: int
    vector_count: int
    created_at: datetime


class Segment(Wire):
    id: UUID
    position: int
    enabled: bool
    content: str
    headings: list[str]
    page: int | None


@post(_ALL, operation_id="uploadDocument", opt=WRITER, status_code=202, before_request=check_form, takes_file=True)
async def upload_document(request: Call, data: MultipartBody[Upload]) -> Queued:
    content = await data.file.read()
    document = await request.services.uploads.upload(
        request.actor, data.file.filename, content, data.kb_id, data.origin, data.replaces, data.discard_edits
    )
    return to_wire(Queued, document, document_id=document.id)


@post("/admin/kb/pages", operation_id="addPage", opt=WRITER, status_code=202)
async def add_page(request: Call, data: JSONBody[NewPage]) -> Queued:
    document = await request.services.uploads.add_page(request.actor, **data.given())
    return to_wire(Queued, document, document_id=document.id)


@post("/admin/kb/transcripts", operation_id="addTranscript", opt=WRITER, status_code=202)
async def add_transcript(request: Call, data: JSONBody[NewTranscript]) -> Queued:
    document = await request.services.uploads.add_transcript(request.actor, **data.given())
    return to_wire(Queued, document, document_id=document.id)


@get("/admin/kb/upload-rules", operation_id="getUploadRules", opt=READER)
async def get_upload_rules(request: Call) -> UploadRules:
    return to_wire(UploadRules, request.services.uploads.rules)


@get(_ALL, operation_id="listDocuments", opt=READER)
async def list_documents(
    request: Call,
    kb_id: Annotated[UUID | None, QueryParameter(name="kbId")] = None,
    status: FromQuery[IndexStatus | None] = None,
    name: FromQuery[str | None] = None,
    page: PageNumber = 1,
    size: PageSize = 20,
) -> Listing[Document]:
    documents = await request.services.library.documents(request.actor, Paging(page, size), kb_id, status, name)
    return listing(Document, documents)


@get(_ONE, operation_id="getDocument", opt=READER)
async def get_document(request: Call, id: DocumentId) -> Document:
    return to_wire(Document, await request.services.library.document(request.actor, id))


@delete(_ONE, operation_id="deleteDocument", opt=WRITER)
async def delete_document(request: Call, id: DocumentId) -> None:
    await request.services.uploads.delete(request.actor, id)


@post(_ONE + "/reparse", operation_id="reparseDocument", opt=WRITER, status_code=202)
async def reparse_document(
    request: Call, id: DocumentId, discard: Annotated[bool, QueryParameter(name="discardEdits")] = False
) -> Queued:
    return to_wire(Queued, await request.services.uploads.reparse(request.actor, id, discard), document_id=id)


@get(_ONE + "/segments", operation_id="listSegments", opt=READER)
async def list_segments(request: Call, id: DocumentId, page: PageNumber = 1, size: PageSize = 20) -> Listing[Segment]:
    return listing(Segment, await request.services.library.segments(request.actor, id, Paging(page, size)))


@put("/admin/kb/segments/{segmentId:uuid}", operation_id="updateSegment", opt=WRITER)
async def update_segment(
    request: Call, id: Annotated[UUID, PathParameter(name="segmentId")], data: JSONBody[SegmentChanges]
) -> Segment:
    return to_wire(Segment, await request.services.editing.edit_segment(request.actor, id, **data.given()))


@get("/admin/kb/index/jobs/{jobId:uuid}", operation_id="getIndexJob", opt=READER)
async def get_index_job(request: Call, id: Annotated[UUID, PathParameter(name="jobId")]) -> IndexJob:
    document = await request.services.library.job(request.actor, id)
    return to_wire(IndexJob, document, document_id=document.id)
