from dependency_injector import containers
from dependency_injector.providers import Dependency, Dict, Singleton

from adapters.worker.handlers import job_handlers
from application.access.authentication import Authentication
from application.access.keyring import Keyring
from application.access.tenancy import Tenancy
from application.catalogue import Catalogue
from application.conversations.chat import Chat
from application.conversations.summaries import Summaries
from application.conversations.transcripts import Transcripts
from application.health import Health
from application.knowledge.indexing import Indexing
from application.knowledge.library import Library
from application.knowledge.retrieval import HybridRetriever
from application.knowledge.uploads import Uploads
from application.services import Services
from bootstrap.settings import Settings
from domain.access.keys import digest_of
from domain.access.roles import Permission
from domain.access.user import User
from domain.assistants.assistant import Assistant
from domain.knowledge.document import UploadRules
from domain.knowledge.knowledge_base import KnowledgeBase
from infrastructure.clock import SystemClock
from infrastructure.embeddings.local import LocalEmbeddings
from infrastructure.keywords.index import CachedKeywordIndex
from infrastructure.llm.openai_compatible import OpenAiCompatibleModel
from infrastructure.parsing.formats import FORMATS
from infrastructure.parsing.segmenter import ChildSegmenter
from infrastructure.postgres.database import Database
from infrastructure.postgres.job_queue import JobQueue
from infrastructure.postgres.presence import Presence
from infrastructure.postgres.store import PostgresStore
from infrastructure.vectors.pgvector_store import PgVectorStore


def _chat_model(settings: Settings) -> OpenAiCompatibleModel | None:
    if not (settings.llm_base_url and settings.llm_model):
        return None
    return OpenAiCompatibleModel(
        settings.llm_base_url, settings.llm_model, settings.llm_api_key, settings.llm_silence_seconds
    )


class Container(containers.DeclarativeContainer):
    """One process's parts. Its settings have the database's URL and the root key filled in."""

    settings = Dependency(Settings)
    given = settings.provided

    clock = Singleton(SystemClock)
    database = Singleton(Database, given.database_url, given.database_pool_size)
    queue = Singleton(JobQueue, given.database_url)
    presence = Singleton(Presence, database)
    store = Singleton(PostgresStore, database, queue, presence)
    chat_model = Singleton(_chat_model, settings)
    embeddings = Singleton(
        LocalEmbeddings, given.embedding_model, given.embedding_pooling, given.embedding_query_prefix
    )
    vectors = Singleton(PgVectorStore, database)
    keywords = Singleton(CachedKeywordIndex, database, given.keyword_cache_megabytes)
    segmenter = Singleton(ChildSegmenter, given.parse_seconds, given.parse_megabytes)

    assistant = Singleton(
        Assistant,
        model=chat_model,
        top_k=given.top_k,
        evidence_threshold=given.evidence_threshold,
        transfer_threshold=given.transfer_threshold,
        history_tokens=given.history_tokens,
        reply_tokens=given.reply_tokens,
        max_message_characters=given.max_message_characters,
    )
    users = Singleton(Catalogue, store, clock, User, Permission.MANAGE_ACCESS, Permission.MANAGE_ACCESS)
    knowledge_bases = Singleton(
        Catalogue, store, clock, KnowledgeBase, Permission.READ_KNOWLEDGE, Permission.WRITE_KNOWLEDGE
    )
    upload_rules = Singleton(UploadRules, FORMATS, given.max_upload_megabytes)
    retriever = Singleton(HybridRetriever, store, keywords, embeddings, vectors)
    indexing = Singleton(Indexing, store, segmenter, embeddings, vectors)
    handlers = Singleton(job_handlers, indexing, Singleton(Summaries, store, assistant))

    services = Singleton(
        Services,
        authentication=Singleton(Authentication, store, Singleton(digest_of, given.root_key)),
        tenancy=Singleton(Tenancy, store, clock),
        users=users,
        keyring=Singleton(Keyring, store, clock, users),
        knowledge_bases=knowledge_bases,
        uploads=Singleton(Uploads, store, clock, upload_rules, knowledge_bases),
        library=Singleton(Library, store, embeddings),
        chat=Singleton(Chat, store, presence, clock, assistant, retriever),
        transcripts=Singleton(Transcripts, store, clock),
        health=Singleton(Health, database, Dict(embedding=embeddings, llm=chat_model)),
    )
