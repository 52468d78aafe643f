"""Reads an OpenAI-compatible chat completion, streamed or whole. Fields of reasoning are never looked at."""

import json
from typing import Any

import msgspec

from domain.models.chat import ModelBusy, ModelUnavailable, Usage
from domain.text import storable

MOST_BYTES = 2**22  # of one line, or one whole reply


class _Content(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    delta: _Content | None = None
    message: _Content | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Chunk(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Chunk).decode


class ChunkReader:
    def __init__(self) -> None:
        self.usage: Usage | None = None
        self.finish_reason: str | None = None
        self.done = False
        self._partial_line = b""

    def feed(self, received: bytes) -> str:
        *lines, self._partial_line = (self._partial_line + received).split(b"\n")
        if len(self._partial_line) > MOST_BYTES:
            raise ModelUnavailable("The chat model sent something that is not a completion.")
        return "".join([self.read(line[5:].strip()) for line in lines if line.startswith(b"data:")])

    def finish(self) -> str:
        text = self.feed(b"\n")
        if not (self.done or self.finish_reason):
            raise ModelBusy("The chat model's reply broke off, or was not an event stream.")
        return text

    def read(self, data: bytes) -> str:
        self.done = self.done or data == b"[DONE]"
        if data in (b"[DONE]", b""):
            return ""
        chunk = _chunk_of(data)
        if chunk.error:
            raise ModelBusy("The chat model reported an error during its reply.")
        # Some servers repeat a running total on every chunk, so the last one stands.
        if chunk.usage and chunk.usage.prompt_tokens:
            self.usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens or 0)
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self.finish_reason = choice.finish_reason or self.finish_reason
        said = choice.delta or choice.message
        return storable(said.content) if said and said.content else ""


def _chunk_of(data: bytes) -> _Chunk:
    try:
        try:
            return _decode(data)
        except ValueError:
            # msgspec refuses half an emoji, which a server that cuts between UTF-16 units does send.
            return msgspec.convert(json.loads(data.decode(errors="ignore")), _Chunk)
    except ValueError as error:
        raise ModelUnavailable("The chat model sent something that is not a completion.") from error
