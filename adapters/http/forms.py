from typing import Any

from litestar import Request
from litestar.exceptions import ClientException
from litestar.exceptions.http_exceptions import RequestEntityTooLarge

from domain.errors import Invalid


async def check_form(request: Request[Any, Any, Any]) -> None:
    try:
        if request.content_type[0] == "multipart/form-data" and await request.form():
            return
    except RequestEntityTooLarge:
        raise request.app.state.services.uploads.rules.too_large() from None
    except (ClientException, ValueError, LookupError):
        pass
    raise Invalid("Send multipart/form-data in UTF-8, with the file in the field `file`.", field="file")
