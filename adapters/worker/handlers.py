from typing import Any

from application.conversations.summaries import Summaries
from application.jobs import Handler
from application.knowledge.embedding import DocumentEmbedding
from application.knowledge.generations import Generations
from application.knowledge.reading import DocumentReading
from domain.conversations.jobs import SummariseSession
from domain.knowledge.jobs import CatchUp, DropGeneration, EmbedDocument, PruneVectors, ReadDocument

# How many jobs of each queue one process runs at once.
CONCURRENCY = {ReadDocument.queue: 2, EmbedDocument.queue: 3, CatchUp.queue: 8}


def job_handlers(
    reading: DocumentReading, embedding: DocumentEmbedding, generations: Generations, summaries: Summaries
) -> list[Handler[Any]]:
    return [
        Handler(ReadDocument, reading.read, reading.give_up),
        Handler(EmbedDocument, embedding.embed, embedding.give_up),
        Handler(CatchUp, generations.catch_up),
        Handler(PruneVectors, generations.prune),
        Handler(DropGeneration, generations.drop),
        Handler(SummariseSession, summaries.summarise),  # the session's next turn asks again
    ]
