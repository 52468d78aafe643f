from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from types import ModuleType

from litestar import Litestar, Router
from litestar.datastructures import State
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from adapters.http import access, chat, documents, health, keys, knowledge_bases, sessions
from adapters.http.call import Call
from adapters.http.errors import respond
from adapters.http.guard import TENANT_HEADER, guard
from application.services import Services

_MAX_JSON_BYTES = 2**20
_FORM_OVERHEAD = 2**16


def create_app(
    services: Services, heartbeat_seconds: float, running: Callable[[], AbstractAsyncContextManager[None]]
) -> Litestar:
    def guarded(module: ModuleType, most_bytes: int = _MAX_JSON_BYTES) -> Router:
        return Router(
            "/",
            route_handlers=_routes_of(module),
            guards=[guard],
            tags=[module.__name__.rpartition(".")[2]],
            security=[{"key": []}, {"key": [], "tenant": []}],
            request_max_body_size=most_bytes,
        )

    schemes = {
        "key": SecurityScheme("http", scheme="bearer"),
        "tenant": SecurityScheme("apiKey", name=TENANT_HEADER, security_scheme_in="header"),
    }
    return Litestar(
        [
            *_routes_of(health),
            *map(guarded, (access, keys, knowledge_bases, chat, sessions)),
            guarded(documents, services.uploads.rules.max_bytes + _FORM_OVERHEAD),
        ],
        request_class=Call,
        state=State({"services": services, "heartbeat_seconds": heartbeat_seconds}),
        exception_handlers={Exception: respond},
        lifespan=[lambda _: running()],
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "Casewright",
            version("casewright"),
            use_handler_docstrings=True,
            render_plugins=[JsonRenderPlugin()],
            components=Components(security_schemes={**schemes}),
        ),
    )


def _routes_of(module: ModuleType) -> list[HTTPRouteHandler]:
    return [value for value in vars(module).values() if isinstance(value, HTTPRouteHandler)]
