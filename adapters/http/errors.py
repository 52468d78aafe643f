"""Every failure takes its shape here, whether it leaves as a JSON body or as an event."""

import re
from http import HTTPStatus
from typing import Any

import structlog
from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException
from msgspec import inspect

from adapters.http.wire import Wire
from domain import errors

log = structlog.get_logger()

_STATUS = {
    errors.Invalid: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.RateLimited: 429,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
_NAMES_A_FIELD = re.compile(r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL)


class Problem(Wire, omit_defaults=True):
    code: str
    message: str
    details: dict[str, Any] | None = None


def problem_of(error: Exception) -> tuple[int, Problem]:
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return status, Problem(code=error.code, message=error.message, details=error.details or None)
    if isinstance(error, HTTPException) and error.status_code < 500:
        code = "invalid_request" if error.status_code == 400 else HTTPStatus(error.status_code).name.lower()
        return error.status_code, Problem(code=code, message=error.detail)
    log.error("a request failed", exc_info=error)
    return 500, Problem(code="internal_error", message="Something went wrong. The server's log has the cause.")


def respond(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    if isinstance(error, HTTPException) and error.status_code == 413:
        error = _too_large(request)
    elif isinstance(error, ValidationException):
        error = _invalid_field(request, error)
    status, problem = problem_of(error)
    headers = getattr(error, "headers", None) or _HEADERS.get(status)
    if isinstance(error, errors.RateLimited):
        headers = {"Retry-After": str(error.details["retryAfter"])}
    return Response(problem, status_code=status, headers=headers, media_type="application/json")


def _too_large(request: Request[Any, Any, Any]) -> Exception:
    limit = request.route_handler.resolve_request_max_body_size()
    return errors.TooLarge(f"The body is larger than the limit of {limit} bytes.", field="body", limitBytes=limit)


def _invalid_field(request: Request[Any, Any, Any], error: ValidationException) -> Exception:
    """From msgspec's own error: Litestar's account of it turns metadata.tenantId into metatenantId."""
    complaint, _, path = str(error.__cause__).rpartition(" - at `$.")
    argument, *inner = re.split(r"\.|(?=\[)", path.rstrip("`"))
    definition = request.route_handler.parsed_fn_signature.parameters.get(argument)
    if definition is None:
        return errors.Invalid("The request needs a body.", field="body") if "`data`" in str(error.__cause__) else error
    if named := _NAMES_A_FIELD.match(complaint):
        inner.append(named[2])
        complaint = "is required" if named[1] == "missing required" else "is not a field of this request"
    elif "enum value" in complaint:
        complaint = f"must be one of: {', '.join(_choices(inspect.type_info(definition.annotation), inner))}"
    elif inner == ["file"]:
        complaint = "must be one file, as with curl -F file=@PATH"
    else:
        complaint = f"is wrong: {complaint}"
    # Litestar knows the handler's argument; the caller knows the parameter's name on the wire.
    whole = "body" if argument == "data" else getattr(definition.kwarg_definition, "name", None) or argument
    field = ".".join(inner).replace(".[", "[") or whole
    return errors.Invalid(f"{field} {complaint}.", field=field)


def _choices(kind: inspect.Type, path: list[str]) -> list[str]:
    match kind:
        case inspect.UnionType():
            return [choice for one in kind.types for choice in _choices(one, path)]
        case inspect.CollectionType():
            return _choices(kind.item_type, path[1:])
        case inspect.StructType() | inspect.DataclassType():
            return [
                c for field in kind.fields if [field.encode_name] == path[:1] for c in _choices(field.type, path[1:])
            ]
        case inspect.EnumType():
            return [str(member.value) for member in kind.cls]
        case inspect.LiteralType():
            return [str(value) for value in kind.values]
    return []
