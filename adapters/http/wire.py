from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from litestar.params import QueryParameter

from domain.paging import Page

W = TypeVar("W")

PageNumber = Annotated[int, QueryParameter(name="page", ge=1, le=10_000_000)]
PageSize = Annotated[int, QueryParameter(name="pageSize", ge=1, le=200)]


class Wire(msgspec.Struct, rename="camel", kw_only=True):
    pass


class Form(Wire, forbid_unknown_fields=True):
    """What an admin sends. A misspelt `audience` must be an error, not a public knowledge base."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value is not msgspec.UNSET}


class Listing(Wire, Generic[W]):
    items: list[W]
    total: int
    page: int
    page_size: int


def to_wire(kind: type[W], *sources: object, **more: object) -> W:
    """Takes each field from `more`, or else from the first source that has an attribute of its name.

    Wire structs have no defaults, so a misnamed field is an error here and never silently left out.
    """
    values = {
        field.encode_name: more[field.name] if field.name in more else _attribute(sources, field.name)
        for field in _fields(kind)
    }
    return msgspec.convert(values, kind, from_attributes=True)


def listing(kind: type[W], page: Page[Any], spell: Callable[[Any], W] | None = None) -> Listing[W]:
    items = [spell(item) if spell else to_wire(kind, item) for item in page.items]
    return Listing(items=items, total=page.total, page=page.page, page_size=page.page_size)


def whole_listing(items: list[W]) -> Listing[W]:
    return Listing(items=items, total=len(items), page=1, page_size=len(items))


def _attribute(sources: tuple[object, ...], name: str) -> object:
    return getattr(next((source for source in sources if hasattr(source, name)), sources[0]), name)


_fields: Any = cache(msgspec.structs.fields)
