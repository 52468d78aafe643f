from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

from litestar import delete, get, post, put
from litestar.params import FromQuery, JSONBody
from msgspec import Meta

from adapters.http.call import Call
from adapters.http.chat import Usage
from adapters.http.guard import needs
from adapters.http.wire import Form, Listing, Wire, to_wire, whole_listing
from application.models.choosing import Draft
from domain.access.roles import Permission
from domain.errors import Invalid
from domain.models.providers import Kind
from domain.models.settings import OnFailure

_MANAGER = needs(Permission.MANAGE_MODELS)


class Parameter(Wire):
    name: str
    kind: Kind
    description: str
    required: bool
    default: Any
    secret: bool


class Provider(Wire):
    name: str
    label: str
    operator_only: bool
    parameters: list[Parameter]


class Choice(Form):
    provider: str
    config: dict[str, Any]

    @property
    def draft(self) -> Draft:
        return Draft(self.provider, self.config)


class _Change(Choice):
    fallback: Choice | None = None
    is_server_default: Any = None  # ignored, like `index`: a form may send back what a GET gave


class ChatChange(_Change):
    calls_per_minute: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None


class EmbeddingChange(_Change):
    on_failure: OnFailure = "keywords"
    index: Any = None


class Trial(Wire):
    provider: str | None = None
    config: dict[str, Any] | None = None
    prompt: str = "Hello"

    @property
    def draft(self) -> Draft | None:
        if self.config and not self.provider:
            raise Invalid("provider is required with config.", field="provider")
        return Draft(self.provider, self.config or {}) if self.provider else None


class _Config(Wire):
    provider: str | None
    config: dict[str, Any]
    is_server_default: bool
    fallback: Choice | None


class ChatConfig(_Config):
    calls_per_minute: int | None


class IndexProgress(Wire):
    serving: str | None
    building: str | None
    languages: list[str]
    trouble: str | None
    segment_count: int
    vector_count: int


class EmbeddingConfig(_Config):
    on_failure: OnFailure
    index: IndexProgress


class _Tried(Wire):
    success: bool
    latency_ms: int
    error: str | None


class ChatTried(_Tried):
    response: str | None
    usage: Usage | None


class EmbeddingTried(_Tried):
    dimensions: int | None


class UsageTotal(Wire):
    model: str
    calls: int
    estimated_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: Decimal | None


@get("/admin/llm/providers", operation_id="listLLMProviders", opt=_MANAGER)
async def list_chat_providers(request: Call) -> Listing[Provider]:
    return whole_listing([to_wire(Provider, provider) for provider in request.services.chat_setup.chooser.providers])


@get("/admin/llm/config", operation_id="getLLMConfig", opt=_MANAGER)
async def get_chat_config(request: Call) -> ChatConfig:
    return await _chat_config(request)


@put("/admin/llm/config", operation_id="updateLLMConfig", opt=_MANAGER)
async def update_chat_config(request: Call, data: JSONBody[ChatChange]) -> ChatConfig:
    fallback = data.fallback.draft if data.fallback else None
    await request.services.chat_setup.update(request.actor, data.draft, fallback, data.calls_per_minute)
    return await _chat_config(request)


@delete("/admin/llm/config", operation_id="resetLLMConfig", opt=_MANAGER)
async def reset_chat_config(request: Call) -> None:
    await request.services.chat_setup.reset(request.actor)


@post("/admin/llm/test", operation_id="testLLM", opt=_MANAGER, status_code=200)
async def try_chat_model(request: Call, data: JSONBody[Trial | None] = None) -> ChatTried:
    data = data or Trial()
    tried = await request.services.chat_setup.test(request.actor, data.draft, data.prompt)
    return to_wire(ChatTried, tried, success=tried.error is None)


@get("/admin/llm/usage", operation_id="getLLMUsage", opt=_MANAGER)
async def get_usage(
    request: Call, start_time: FromQuery[datetime | None] = None, end_time: FromQuery[datetime | None] = None
) -> Listing[UsageTotal]:
    totals = await request.services.chat_setup.usage(request.actor, start_time, end_time)
    return whole_listing([to_wire(UsageTotal, total) for total in totals])


@get("/admin/embedding/providers", operation_id="listEmbeddingProviders", opt=_MANAGER)
async def list_embedding_providers(request: Call) -> Listing[Provider]:
    return whole_listing(
        [to_wire(Provider, provider) for provider in request.services.embedding_setup.chooser.providers]
    )


@get("/admin/embedding/config", operation_id="getEmbeddingConfig", opt=_MANAGER)
async def get_embedding_config(request: Call) -> EmbeddingConfig:
    return await _embedding_config(request)


@put("/admin/embedding/config", operation_id="updateEmbeddingConfig", opt=_MANAGER)
async def update_embedding_config(request: Call, data: JSONBody[EmbeddingChange]) -> EmbeddingConfig:
    fallback = data.fallback.draft if data.fallback else None
    await request.services.embedding_setup.update(request.actor, data.draft, fallback, data.on_failure)
    return await _embedding_config(request)


@delete("/admin/embedding/config", operation_id="resetEmbeddingConfig", opt=_MANAGER)
async def reset_embedding_config(request: Call) -> None:
    await request.services.embedding_setup.reset(request.actor)


@post("/admin/embedding/test", operation_id="testEmbedding", opt=_MANAGER, status_code=200)
async def try_embedding_model(request: Call, data: JSONBody[Trial | None] = None) -> EmbeddingTried:
    tried = await request.services.embedding_setup.test(request.actor, data.draft if data else None)
    return to_wire(EmbeddingTried, tried, success=tried.error is None)


async def _chat_config(request: Call) -> ChatConfig:
    chosen = await request.services.chat_setup.current(request.actor)
    if chosen is None:
        return ChatConfig(provider=None, config={}, is_server_default=True, fallback=None, calls_per_minute=None)
    return to_wire(ChatConfig, chosen, chosen.choice, is_server_default=chosen.choice.by_operator)


async def _embedding_config(request: Call) -> EmbeddingConfig:
    chosen, progress = await request.services.embedding_setup.current(request.actor)
    return to_wire(EmbeddingConfig, chosen, chosen.choice, is_server_default=chosen.choice.by_operator, index=progress)
