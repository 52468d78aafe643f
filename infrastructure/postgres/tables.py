"""The columns that queries use. Keys, indexes and policies are the migrations' business."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    Uuid,
)
from sqlalchemy.dialects.postgresql import JSON, JSONB

metadata = MetaData()

_TIME = DateTime(timezone=True)
_TEXTS = ARRAY(Text)
_JSON = JSONB(none_as_null=True)


def _table(name: str, /, **columns: Any) -> Table:
    return Table(name, metadata, *(Column(column, type) for column, type in columns.items()))


_ENTRY = {"tenant_id": Text, "id": Uuid, "version": Integer, "created_at": _TIME}

tenants = _table("tenants", id=Text, name=Text, created_at=_TIME)
users = _table("users", **_ENTRY, name=Text, role=Text, enabled=Boolean)
keys = _table(
    "keys", tenant_id=Text, id=Uuid, name=Text, digest=LargeBinary, hint=Text, user_id=Uuid,
    tenant_ids=_TEXTS, created_at=_TIME, revoked_at=_TIME,
)  # fmt: skip
changes = _table(
    "changes", tenant_id=Text, id=BigInteger, at=_TIME, actor=Text, action=Text, kind=Text, subject_id=Text,
    fields=_TEXTS,
)  # fmt: skip

knowledge_bases = _table(
    "knowledge_bases", **_ENTRY, name=Text, type=Text, audience=Text, description=Text, priority=Integer,
    enabled=Boolean, chunk_size=Integer, chunk_overlap=Integer, revision=BigInteger, segment_count=Integer,
    source=_JSON,
)  # fmt: skip
documents = _table(
    "documents", tenant_id=Text, id=Uuid, job_id=Uuid, kb_id=Uuid, name=Text, size=Integer,
    digest=LargeBinary, created_at=_TIME, stage=Text, run=Integer, error=Text, error_code=Text,
    warnings=_TEXTS, segment_count=Integer, generation_id=Uuid, vector_count=Integer,
    kind=Text, origins=_TEXTS, customer_id=Text, replaces=Uuid, edited=Boolean,
)  # fmt: skip
files = _table("files", tenant_id=Text, document_id=Uuid, content=LargeBinary)
segments = _table(
    "segments", tenant_id=Text, key=BigInteger, id=Uuid, kb_id=Uuid, document_id=Uuid, position=Integer, content=Text,
    headings=JSONB, page=Integer, entry=_JSON, enabled=Boolean, terms=LargeBinary, generation_id=Uuid,
)  # fmt: skip

sessions = _table(
    "sessions", tenant_id=Text, id=Text, owner=Text, customer_id=Text, channel_type=Text, created_at=_TIME,
    updated_at=_TIME, last_position=Integer, summary=Text, summarised_through=Integer,
)  # fmt: skip
messages = _table(
    "messages", tenant_id=Text, id=Uuid, session_id=Text, position=Integer, customer_id=Text, role=Text,
    content=Text, status=Text, created_at=_TIME, idempotency_key=Text, writer=BigInteger,
    answer=_JSON,
)  # fmt: skip
traces = _table("traces", tenant_id=Text, message_id=Uuid, customer_id=Text, steps=JSON)
