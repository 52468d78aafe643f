from typing import Annotated
from uuid import UUID

from litestar import delete, get, post, put
from litestar.datastructures import UploadFile
from litestar.params import JSONBody, MultipartBody, PathParameter, QueryParameter
from msgspec import UNSET, UnsetType

from adapters.http.call import Call
from adapters.http.forms import check_form
from adapters.http.knowledge_bases import READER, WRITER
from adapters.http.wire import Form, Listing, PageNumber, PageSize, Wire, listing, to_wire
from domain.knowledge.entry import QaEntry
from domain.knowledge.segment import StoredSegment
from domain.paging import Paging

_ALL = "/admin/kb/entries"
_ONE = _ALL + "/{entryId:uuid}"

EntryId = Annotated[UUID, PathParameter(name="entryId")]


class NewEntry(Form):
    question: str
    answer: str
    similar: tuple[str, ...] = ()
    kb_id: UUID | None = None


class EntryChanges(Form):
    question: str | UnsetType = UNSET
    answer: str | UnsetType = UNSET
    similar: tuple[str, ...] | UnsetType = UNSET
    enabled: bool | UnsetType = UNSET


class EntryFile(Form):
    file: UploadFile
    kb_id: UUID | None = None


class Entry(Wire):
    id: UUID
    kb_id: UUID
    document_id: UUID
    question: str
    similar: list[str]
    answer: str
    enabled: bool


class Imported(Wire):
    kb_id: UUID
    job_id: UUID
    created: int
    replaced: int


@post(_ALL, operation_id="createEntry", opt=WRITER)
async def create_entry(request: Call, data: JSONBody[NewEntry]) -> Entry:
    entry = QaEntry(data.question, data.answer, data.similar)
    return _spelled(await request.services.editing.add_entry(request.actor, entry, data.kb_id))


@post(
    _ALL + "/import",
    operation_id="importEntries",
    opt=WRITER,
    status_code=200,
    before_request=check_form,
    takes_file=True,
)
async def import_entries(request: Call, data: MultipartBody[EntryFile]) -> Imported:
    name, content = data.file.filename, await data.file.read()
    return to_wire(Imported, await request.services.editing.import_entries(request.actor, name, content, data.kb_id))


@get(_ALL, operation_id="listEntries", opt=READER)
async def list_entries(
    request: Call,
    kb_id: Annotated[UUID | None, QueryParameter(name="kbId")] = None,
    page: PageNumber = 1,
    size: PageSize = 20,
) -> Listing[Entry]:
    return listing(Entry, await request.services.library.entries(request.actor, kb_id, Paging(page, size)), _spelled)


@put(_ONE, operation_id="updateEntry", opt=WRITER)
async def update_entry(request: Call, id: EntryId, data: JSONBody[EntryChanges]) -> Entry:
    return _spelled(await request.services.editing.edit_entry(request.actor, id, **data.given()))


@delete(_ONE, operation_id="deleteEntry", opt=WRITER)
async def delete_entry(request: Call, id: EntryId) -> None:
    await request.services.editing.delete_entry(request.actor, id)


def _spelled(stored: StoredSegment) -> Entry:
    return to_wire(Entry, stored, stored.entry)
