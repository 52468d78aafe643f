import json
from typing import Any

from litestar import Request
from litestar.datastructures import State
from litestar.types import Empty

from application.services import Services
from domain.access.actor import Actor
from domain.errors import Invalid
from domain.text import storable


class Call(Request[Any, Any, State]):
    @property
    def services(self) -> Services:
        services: Services = self.app.state.services
        return services

    @property
    def actor(self) -> Actor:
        actor: Actor = self.scope["user"]
        return actor

    async def json(self) -> Any:
        if self._json is Empty:
            self._json = await self._decoded()
        return self._json

    async def _decoded(self) -> Any:
        # Not msgspec, which refuses a whole message for the half of an emoji that a client cut off.
        try:
            return _cleaned(json.loads(await self.body()))
        except (ValueError, RecursionError) as error:
            raise Invalid(f"The body is not valid JSON in UTF-8: {error}.", field="body") from None


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): _cleaned(item) for key, item in value.items()}
    return value
