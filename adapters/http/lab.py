import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated
from uuid import UUID

from litestar import Response, post
from litestar.params import JSONBody
from msgspec import Meta, field

from adapters.http.call import Call
from adapters.http.chat import Source, Usage
from adapters.http.errors import Problem, problem_of
from adapters.http.knowledge_bases import READER
from adapters.http.sse import EventStream, frame
from adapters.http.wire import Form, Wire, to_wire
from application.knowledge.lab import Experiment
from domain.conversations.answer import Mode
from domain.conversations.events import Answered, Delta, Prepared, TurnEvent
from domain.errors import Unavailable
from domain.knowledge.knowledge_base import Audience, KnowledgeType


class NewExperiment(Form):
    query: str
    kb_ids: Annotated[tuple[UUID, ...], Meta(max_length=200)] | None = None
    top_k: Annotated[int, Meta(ge=1, le=100)] | None = None
    audience: Audience = Audience.STAFF
    generate: bool = True
    llm_provider: str | None = field(default=None, name="llm_provider")


class Result(Source):
    type: KnowledgeType
    parts: dict[str, float]


class ExperimentReport(Wire, omit_defaults=True):
    results: list[Result]
    confidence: float
    final_prompt: str
    retrieval: list[str]
    unavailable: list[str]
    latency_ms: int
    reply: str | None = None
    mode: Mode | None = None
    model: str | None = None
    usage: Usage | None = None
    error: Problem | None = None


@post("/admin/rag/experiments/run", operation_id="runRagExperiment", opt=READER, status_code=200)
async def run_experiment(request: Call, data: JSONBody[NewExperiment]) -> ExperimentReport:
    """A part that is down does not fail the request: it gives what there is, and `error`."""
    notes = _Notes()
    async with aclosing(await _begun(request, data)) as events:
        try:
            async for event in events:
                notes.take(event)
        except Unavailable as error:
            notes.report.error = problem_of(error)[1]
    return notes.report


@post("/admin/rag/experiments/stream", operation_id="runRagExperimentStream", opt=READER, status_code=200)
async def stream_experiment(request: Call, data: JSONBody[NewExperiment]) -> Response[ExperimentReport]:
    """Events: `retrieval` with the results, `message` for each delta, then one `final` or one `error`."""
    notes = _Notes()

    def spell(event: TurnEvent) -> bytes:
        notes.take(event)
        if isinstance(event, Delta):
            return frame(b"message", {"delta": event.text})
        names = [b"retrieval"] if isinstance(event, Prepared) else []
        names += [b"final"] if isinstance(event, Answered) or not data.generate else []
        return b"".join(frame(name, notes.report) for name in names)

    return EventStream(await _begun(request, data), spell, request.app.state.heartbeat_seconds)


async def _begun(request: Call, data: NewExperiment) -> AsyncGenerator[TurnEvent, None]:
    events = request.services.lab.run(request.actor, Experiment(**data.given()))
    await anext(events)
    return events


class _Notes:
    def __init__(self) -> None:
        self._began = time.perf_counter()
        self.report = ExperimentReport(
            results=[], confidence=0.0, final_prompt="", retrieval=[], unavailable=[], latency_ms=0
        )

    def take(self, event: TurnEvent) -> None:
        report = self.report
        report.latency_ms = round((time.perf_counter() - self._began) * 1000)
        if isinstance(event, Prepared):
            found = event.found
            report.results = [to_wire(Result, hit) for hit in found.hits]
            report.confidence, report.final_prompt = found.best_score, str(event.request)
            report.retrieval, report.unavailable = list(found.methods), list(found.unavailable)
        elif isinstance(event, Answered):
            answer = event.answer
            report.reply, report.mode, report.model = answer.reply, answer.mode, answer.model
            report.usage = to_wire(Usage, answer.usage) if answer.usage else None
