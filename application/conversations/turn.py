import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from uuid import UUID

from domain.access.actor import Actor
from domain.assistants.assistant import Assistant
from domain.conversations import prompts, replies
from domain.conversations.answer import Answer, Mode
from domain.conversations.declining import DeclineFilter
from domain.conversations.events import Accepted, Answered, Delta, Prepared, TurnEvent
from domain.conversations.history import Memory
from domain.conversations.intents import Intent, intent_of, leans_back
from domain.conversations.message import MessageStatus
from domain.conversations.ports import Outcome, TurnEffects
from domain.conversations.question import Question
from domain.conversations.trace import Step, Trace
from domain.conversations.verdict import choose_mode, evidence_among, follows_script, judge
from domain.errors import RateLimited
from domain.knowledge.knowledge_base import Audience
from domain.knowledge.ports import Knowledge
from domain.knowledge.search import Found, Hit, Query
from domain.models.chat import ChatModel, Finished, LlmRequest, ModelUnavailable, complete
from domain.text import Language, language_of

_REWRITE_SECONDS = 5


@dataclass(kw_only=True)
class Turn:
    """One question and its answer. It touches the world only through `effects`."""

    actor: Actor
    audience: Audience
    question: Question
    message_id: UUID
    assistant: Assistant
    knowledge: Knowledge
    trace: Trace
    effects: TurnEffects

    _said: list[str] = field(default_factory=list, init=False)
    _finished: Finished | None = field(default=None, init=False)
    _declined: bool = field(default=False, init=False)

    async def run(self) -> AsyncGenerator[TurnEvent, None]:
        status, answer = MessageStatus.INTERRUPTED, None
        try:
            yield Accepted(self.message_id)
            language = self._scan_input()
            intent = self._match_intent()
            memory = await self._load_memory()
            follows_up = not intent and bool(memory) and leans_back(self.question.text)
            query = await self._rewrite(memory, language) if follows_up else self.question.text
            found = Found([], ()) if intent is Intent.PERSON else await self._retrieve(query)
            intent = None if found.best_score == 1 else intent  # the tenant has written its own greeting
            passages = [] if intent else self._rank(found)
            request = self._build_prompt(passages, memory, language)
            yield Prepared(found, request)

            model, off_topic = self.assistant.model, found.had_knowledge and not (passages or follows_up or intent)
            mode = choose_mode(intent, passages, self.assistant, off_topic=off_topic)
            if model and mode is Mode.GENERATED:
                async with aclosing(self._generate(model, request)) as deltas:
                    async for delta in deltas:
                        yield delta
                mode = Mode.FALLBACK if self._declined else mode
            if mode is not Mode.GENERATED:
                self._said.clear()
                for text in self._prepared_reply(mode, intent, passages, language):
                    yield self._say(text)
            answer = self._conclude(mode, intent, found, passages)
            status = MessageStatus.SUCCESS
        except Exception:
            status = MessageStatus.FAILED
            raise
        finally:
            # A client that leaves cancels this task; what was said so far is stored all the same.
            await asyncio.shield(self._save(status, answer))
        yield Answered(self.message_id, answer)

    def _scan_input(self) -> Language:
        with self.trace.step(Step.INPUT_SCAN, message=self.question.text) as output:
            output["language"] = language = language_of(self.question.text)
        return language

    def _match_intent(self) -> Intent | None:
        with self.trace.step(Step.INTENT_MATCH) as output:
            output["intent"] = intent = intent_of(self.question.text) if self.assistant.recognises_intents else None
        return intent

    async def _load_memory(self) -> Memory:
        callers = self.question.history
        with self.trace.step(Step.MEMORY_LOAD, callerMessages=len(callers)) as output:
            memory = await self.effects.recall()
            if callers:
                # Aligning long, repetitive histories takes long enough to stall other streams.
                memory = await asyncio.to_thread(memory.merged_with, callers, self.question.text)
            memory = memory.within(self.assistant.history_tokens)
            output.update(messages=len(memory.messages), summary=bool(memory.summary), tokens=memory.tokens)
        return memory

    async def _rewrite(self, memory: Memory, language: Language) -> str:
        query, model = self.question.text, self.assistant.model
        if model is None:
            return query
        # The customer's own words will do if the model fails or dawdles.
        with suppress(ModelUnavailable, RateLimited, TimeoutError), self.trace.step(Step.QUERY_REWRITE) as output:
            async with asyncio.timeout(_REWRITE_SECONDS):
                rewritten, _ = await complete(model, prompts.rewriting(query, memory, language))
            output["query"] = query = rewritten if prompts.is_one_question(rewritten) else query
        return query

    async def _retrieve(self, query: str) -> Found:
        with self.trace.step(Step.RETRIEVAL, query=query, audience=self.audience) as output:
            # A rewrite can miss the point, so the customer's own words are searched for too.
            searches = [
                await self.knowledge.search(
                    self.actor, Query(wording, self.audience, self.assistant.top_k, self.assistant.kb_ids)
                )
                for wording in dict.fromkeys([self.question.text, query])
            ]
            found = max(searches, key=lambda found: found.best_score)
            output.update(methods=found.methods, unavailable=found.unavailable)
            output["hits"] = [
                {"segmentId": hit.segment_id, "source": hit.source, "score": hit.score} for hit in found.hits
            ]
        return found

    def _rank(self, found: Found) -> list[Hit]:
        with self.trace.step(Step.RANKING, threshold=self.assistant.evidence_threshold) as output:
            passages = evidence_among(found.hits, self.assistant)
            output["segmentIds"] = [hit.segment_id for hit in passages]
        return passages

    def _build_prompt(self, passages: list[Hit], memory: Memory, language: Language) -> LlmRequest:
        with self.trace.step(Step.PROMPT_BUILD, passages=len(passages)) as output:
            text, limit = self.question.text, self.assistant.reply_tokens
            output["scripted"] = scripted = follows_script(passages, self.assistant)
            request = prompts.answering(text, passages, memory, language, limit, scripted=scripted)
            output["estimatedTokens"] = request.tokens
        return request

    async def _generate(self, model: ChatModel, request: LlmRequest) -> AsyncGenerator[Delta, None]:
        decline = DeclineFilter()
        with self.trace.step(Step.GENERATION, model=model.name) as output:
            async with aclosing(model.stream(request)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, str):
                        if text := decline.feed(piece):
                            yield self._say(text)
                    elif isinstance(piece, Finished):
                        self._finished, usage = piece, piece.usage
                        output.update(
                            model=piece.model,
                            promptTokens=usage.prompt_tokens,
                            completionTokens=usage.completion_tokens,
                        )
                    else:
                        self._said, decline = [], DeclineFilter()
            if text := decline.finish():
                yield self._say(text)
        with self.trace.step(Step.OUTPUT_FILTER) as output:
            output["declined"] = self._declined = decline.declined

    def _prepared_reply(self, mode: Mode, intent: Intent | None, passages: list[Hit], language: Language) -> list[str]:
        if mode is Mode.ENTRY and (entry := passages[0].entry):
            return [entry.answer]
        if mode is Mode.QUOTED:
            sure = passages[0].score >= self.assistant.transfer_threshold
            return replies.quotation(passages[0], language, sure=sure)
        return [(replies.FIXED[intent] if intent else replies.FALLBACK)[language]]

    def _say(self, text: str) -> Delta:
        self._said.append(text)
        return Delta(text)

    def _conclude(self, mode: Mode, intent: Intent | None, found: Found, passages: list[Hit]) -> Answer:
        threshold, finished = self.assistant.transfer_threshold, self._finished
        with self.trace.step(Step.CONFIDENCE, mode=mode, threshold=threshold) as output:
            confidence, reason = judge(intent, mode, found.best_score, bool(passages), threshold)
            output.update(confidence=confidence, transferReason=reason)
        return Answer(
            reply="".join(self._said),
            mode=mode,
            confidence=confidence,
            transfer_reason=reason,
            sources={Mode.GENERATED: passages, Mode.QUOTED: passages[:1], Mode.ENTRY: passages}.get(mode, []),
            retrieval=found.methods,
            unavailable=found.unavailable,
            model=finished.model if finished else None,
            usage=finished.usage if finished else None,
            cut_short=finished.cut_short if finished else False,
        )

    async def _save(self, status: MessageStatus, answer: Answer | None) -> None:
        with self.trace.step(Step.SAVE, status=status):
            await self.effects.save(Outcome(status, "".join(self._said), answer, self.trace.steps))
