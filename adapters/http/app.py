from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from copy import copy
from importlib.metadata import version
from types import ModuleType

from litestar import Litestar, Router
from litestar.datastructures import State
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from adapters.http import access, chat, documents, entries, health, keys, knowledge_bases, lab, models, sessions
from adapters.http.call import Call
from adapters.http.errors import respond
from adapters.http.guard import TENANT_HEADER, guard
from adapters.http.openapi import DescribedOperation
from adapters.http.stopping import LastRequests
from application.services import Services

_MAX_JSON_BYTES = 2**20
_FORM_OVERHEAD = 2**16


def create_app(
    services: Services, heartbeat_seconds: float, running: Callable[[], AbstractAsyncContextManager[None]]
) -> Litestar:
    def guarded(module: ModuleType) -> Router:
        routes = [copy(route) for route in _routes_of(module)]
        for route in routes:
            route.operation_class = DescribedOperation
            if route.opt.get("takes_file"):
                route.request_max_body_size = services.uploads.rules.max_bytes + _FORM_OVERHEAD
        return Router(
            "/",
            route_handlers=routes,
            guards=[guard],
            tags=[module.__name__.rpartition(".")[2]],
            security=[{"key": []}, {"key": [], "tenant": []}],
            request_max_body_size=_MAX_JSON_BYTES,
        )

    last_requests = LastRequests()
    schemes = {
        "key": SecurityScheme("http", scheme="bearer"),
        "tenant": SecurityScheme("apiKey", name=TENANT_HEADER, security_scheme_in="header"),
    }
    return Litestar(
        [
            *_routes_of(health),
            *map(guarded, (access, keys, models, knowledge_bases, documents, entries, lab, chat, sessions)),
        ],
        request_class=Call,
        state=State({"services": services, "heartbeat_seconds": heartbeat_seconds}),
        exception_handlers={Exception: respond},
        middleware=[last_requests.middleware],
        lifespan=[lambda _: running(), last_requests.awaited],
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
