import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from domain.models.chat import Finished, LlmRequest, ModelBusy, ModelUnavailable, Piece, Usage
from domain.models.providers import ModelChoice
from domain.text import storable
from infrastructure.llm.messages import messages_of


class LangchainModel:
    def __init__(self, choice: ModelChoice) -> None:
        self._config = choice.config
        self.name: str = choice.config["model"]

    async def stream(self, request: LlmRequest) -> AsyncGenerator[Piece, None]:
        model = await asyncio.to_thread(lambda: self._model)  # importing it takes a second
        said, prompt_tokens, completion_tokens = "", 0, 0
        try:
            async with aclosing(model.astream(messages_of(request))) as chunks:
                while chunk := await asyncio.wait_for(anext(chunks, None), self._config["silenceSeconds"]):
                    if counted := chunk.usage_metadata:  # langchain's chunks add up
                        prompt_tokens += counted["input_tokens"]
                        completion_tokens += counted["output_tokens"]
                    if text := storable(chunk.text):
                        said += text
                        yield text
        except TimeoutError:
            raise ModelUnavailable("The chat model did not answer in time.") from None
        except Exception as error:  # each integration has errors of its own
            raise ModelBusy(f"The chat model failed with {type(error).__name__}.") from None
        usage = Usage(prompt_tokens, completion_tokens) if prompt_tokens else Usage.guessed(request, said)
        yield Finished(self.name, usage)

    @cached_property
    def _model(self) -> Any:
        from langchain_core.language_models import BaseChatModel

        name = self._config["class"]
        try:
            kind = resolve_name(name)
            if isinstance(kind, type) and issubclass(kind, BaseChatModel):
                return kind(**self._config["arguments"] or {})
        except Exception as error:
            raise ModelUnavailable(f"{name} cannot be set up ({type(error).__name__}). Is it installed?") from None
        raise ModelUnavailable(f"{name} is not a langchain-core chat model.")
