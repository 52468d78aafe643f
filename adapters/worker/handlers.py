from typing import Any

from application.conversations.summaries import Summaries
from application.jobs import Handler
from application.knowledge.indexing import Indexing
from domain.conversations.jobs import SummariseSession
from domain.knowledge.jobs import EmbedDocument, ReadDocument


def job_handlers(indexing: Indexing, summaries: Summaries) -> list[Handler[Any]]:
    return [
        Handler(ReadDocument, indexing.read, indexing.give_up),
        Handler(EmbedDocument, indexing.embed, indexing.give_up),
        Handler(SummariseSession, summaries.summarise),  # the session's next turn asks again
    ]
