"""Every failure takes its shape here, whether it leaves as a JSON body or as an event."""

import re
from http import HTTPStatus
from typing import Any

import structlog
from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException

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
    elif isinstance(error, ValidationException) and isinstance(error.extra, list) and error.extra:
        error = _invalid_field(request, error.extra[0])
    status, problem = problem_of(error)
    headers = getattr(error, "headers", None) or _HEADERS.get(status)
    return Response(problem, status_code=status, headers=headers, media_type="application/json")


def _too_large(request: Request[Any, Any, Any]) -> Exception:
    limit = request.route_handler.resolve_request_max_body_size()
    return errors.TooLarge(f"The body is larger than the limit of {limit} bytes.", field="body", limitBytes=limit)


def _invalid_field(request: Request[Any, Any, Any], fault: dict[str, str]) -> errors.Invalid:
    field, complaint = fault.get("key", "data"), fault["message"]
    if named := _NAMES_A_FIELD.match(complaint):
        field = f"{field}.{named[2]}".removeprefix("data.")
        verdict = "is required" if named[1] == "missing required" else "is not a field of this request"
        return errors.Invalid(f"{field} {verdict}.", field=field)
    # Litestar names the handler's argument; the caller knows the parameter's name on the wire.
    if argument := request.route_handler.parsed_fn_signature.parameters.get(field):
        field = "body" if field == "data" else getattr(argument.kwarg_definition, "name", None) or field
    return errors.Invalid(f"{field}: {complaint}.", field=field)
