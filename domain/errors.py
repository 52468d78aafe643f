"""The few kinds of error that callers are told about. Adapters map the kind; clients rely on the code."""


class CasewrightError(Exception):
    code = "internal_error"

    def __init__(self, message: str, code: str | None = None, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.details = details


class Invalid(CasewrightError):
    code = "invalid_request"


class TooLarge(CasewrightError):
    code = "too_large"


class Unauthenticated(CasewrightError):
    code = "unauthenticated"


class Forbidden(CasewrightError):
    code = "forbidden"


class NotFound(CasewrightError):
    code = "not_found"


class Conflict(CasewrightError):
    code = "conflict"


class Unavailable(CasewrightError):
    code = "unavailable"


class RateLimited(CasewrightError):
    code = "rate_limited"
