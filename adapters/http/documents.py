from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from litestar import Request, delete, get, post
from litestar.datastructures import UploadFile
from litestar.exceptions import ClientException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.params import FromQuery, MultipartBody, PathParameter, QueryParameter

from adapters.http.call import Call
from adapters.http.knowledge_bases import READER, WRITER
from adapters.http.wire import Form, Listing, PageNumber, PageSize, Wire, listing, to_wire
from domain.errors import Invalid
from domain.knowledge.document import IndexStatus
from domain.paging import Paging

_ALL = "/admin/kb/documents"
_ONE = _ALL + "/{documentId:uuid}"

DocumentId = Annotated[UUID, PathParameter(name="documentId")]


class Upload(Form):
    file: UploadFile
    kb_id: UUID | None = None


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
    name: str
    size: int
    vector_count: int
    created_at: datetime


class Segment(Wire):
    id: str
    position: int
    content: str
    headings: list[str]
    page: int | None


async def _check_form(request: Request[Any, Any, Any]) -> None:
    if request.query_params:
        # Ignoring ?kbId= would put a staff document into the public knowledge base.
        raise Invalid("An upload takes no query parameters. Send kbId as a form field.", field="kbId")
    try:
        if request.content_type[0] == "multipart/form-data" and await request.form():
            return
    except RequestEntityTooLarge:
        raise request.app.state.services.uploads.rules.too_large() from None
    except (ClientException, ValueError, LookupError):
        pass
    raise Invalid("Send multipart/form-data in UTF-8, with the file in the field `file`.", field="file")


@post(_ALL, operation_id="uploadDocument", opt=WRITER, status_code=202, before_request=_check_form)
async def upload_document(request: Call, data: MultipartBody[Upload]) -> Queued:
    content = await data.file.read()
    document = await request.services.uploads.upload(request.actor, data.file.filename, content, data.kb_id)
    return to_wire(Queued, document, document_id=document.id)


@get("/admin/kb/upload-rules", operation_id="getUploadRules", opt=READER)
async def get_upload_rules(request: Call) -> UploadRules:
    return to_wire(UploadRules, request.services.uploads.rules)


@get(_ALL, operation_id="listDocuments", opt=READER)
async def list_documents(
    request: Call,
    kb_id: Annotated[UUID | None, QueryParameter(name="kbId")] = None,
    status: FromQuery[IndexStatus | None] = None,
    page: PageNumber = 1,
    size: PageSize = 20,
) -> Listing[Document]:
    documents = await request.services.library.documents(request.actor, Paging(page, size), kb_id, status)
    return listing(Document, documents)


@get(_ONE, operation_id="getDocument", opt=READER)
async def get_document(request: Call, id: DocumentId) -> Document:
    return to_wire(Document, await request.services.library.document(request.actor, id))


@delete(_ONE, operation_id="deleteDocument", opt=WRITER)
async def delete_document(request: Call, id: DocumentId) -> None:
    await request.services.uploads.delete(request.actor, id)


@post(_ONE + "/reparse", operation_id="reparseDocument", opt=WRITER, status_code=202)
async def reparse_document(request: Call, id: DocumentId) -> Queued:
    return to_wire(Queued, await request.services.uploads.reparse(request.actor, id), document_id=id)


@get(_ONE + "/segments", operation_id="listSegments", opt=READER)
async def list_segments(request: Call, id: DocumentId, page: PageNumber = 1, size: PageSize = 20) -> Listing[Segment]:
    return listing(Segment, await request.services.library.segments(request.actor, id, Paging(page, size)))


@get("/admin/kb/index/jobs/{jobId:uuid}", operation_id="getIndexJob", opt=READER)
async def get_index_job(request: Call, id: Annotated[UUID, PathParameter(name="jobId")]) -> IndexJob:
    document = await request.services.library.job(request.actor, id)
    return to_wire(IndexJob, document, document_id=document.id)
