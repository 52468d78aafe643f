import time
from functools import lru_cache

import msgspec

from domain.health import Check, Condition
from domain.models.chat import ChatModel, ModelUnavailable
from domain.models.providers import ModelChoice
from infrastructure.llm.langchain_model import LangchainModel
from infrastructure.llm.openai_compatible import OpenAiCompatibleModel
from infrastructure.llm.providers import CHAT_PROVIDERS
from infrastructure.llm.resilience import Endpoint, ResilientModel
from infrastructure.outbound import Outbound

_HEALTH_SECONDS = 15  # how long the last call's outcome speaks for a model's health


class ChatModelRegistry:
    providers = CHAT_PROVIDERS

    def __init__(self, outbound: Outbound, default: ModelChoice | None) -> None:
        self._outbound, self._default = outbound, default
        self._endpoints = lru_cache(4096)(self._new_endpoint)

    def open(self, choice: ModelChoice, fallback: ModelChoice | None = None) -> ChatModel:
        return ResilientModel([self._endpoint(one) for one in (choice, fallback) if one])

    async def check(self) -> Check:
        """Of the server's own model. A tenant's is that tenant's to see."""
        if self._default is None:
            return Check(Condition.OK, "None is set for the server.")
        endpoint = self._endpoint(self._default)
        if isinstance(endpoint.model, OpenAiCompatibleModel) and time.monotonic() - endpoint.noted_at > _HEALTH_SECONDS:
            endpoint.noted_at = time.monotonic()  # so that checks which overlap send one probe
            try:
                await endpoint.model.probe()
                endpoint.note(None)
            except ModelUnavailable as error:
                endpoint.note(error)
        if endpoint.trouble:
            return Check(Condition.DOWN, endpoint.trouble.message)
        return Check(Condition.OK, endpoint.model.name)

    def _endpoint(self, choice: ModelChoice) -> Endpoint:
        return self._endpoints(msgspec.json.encode(choice))

    def _new_endpoint(self, encoded: bytes) -> Endpoint:
        choice = msgspec.json.decode(encoded, type=ModelChoice)
        if choice.provider == "langchain":
            return Endpoint(LangchainModel(choice), choice.config)
        return Endpoint(OpenAiCompatibleModel(choice, self._outbound), choice.config)
