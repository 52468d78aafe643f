"""Reads the event stream of an OpenAI-compatible chat completion."""

import json
from typing import Any

import msgspec

from domain.models.chat import Finished, ModelUnavailable, Usage
from domain.text import storable


class _Delta(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None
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
        self._partial_line = b""
        self._usage: Usage | None = None
        self._finish_reason: str | None = None
        self._done = False

    def feed(self, received: bytes) -> str:
        *lines, self._partial_line = (self._partial_line + received).split(b"\n")
        return storable("".join([self._text_of(line[5:].strip()) for line in lines if line.startswith(b"data:")]))

    def finish(self) -> Finished:
        self.feed(b"\n")
        if not (self._done or self._finish_reason):
            raise ModelUnavailable("The chat model's reply broke off, or was not an event stream.")
        return Finished(self._usage, cut_short=self._finish_reason == "length")

    def _text_of(self, data: bytes) -> str:
        if data in (b"[DONE]", b""):
            self._done = self._done or bool(data)
            return ""
        chunk = _chunk_of(data)
        if chunk.error:
            raise ModelUnavailable("The chat model reported an error during its reply.")
        # Some servers repeat a running total on every chunk, so the last one stands.
        if chunk.usage and chunk.usage.prompt_tokens:
            self._usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens or 0)
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self._finish_reason = choice.finish_reason or self._finish_reason
        return (choice.delta and choice.delta.content) or ""


def _chunk_of(data: bytes) -> _Chunk:
    try:
        try:
            return _decode(data)
        except ValueError:
            # msgspec refuses half an emoji, which a server that cuts between UTF-16 units does send.
            return msgspec.convert(json.loads(data.decode(errors="ignore")), _Chunk)
    except ValueError as error:
        raise ModelUnavailable("The chat model sent something that is not a completion chunk.") from error
