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
from application.knowledge.bases import KnowledgeBases
from application.knowledge.editing import Editing
from application.knowledge.embedding import DocumentEmbedding
from application.knowledge.generations import Generations
from application.knowledge.lab import Lab
from application.knowledge.library import Library
from application.knowledge.reading import DocumentReading
from application.knowledge.retrieval import HybridRetriever
from application.knowledge.search import KnowledgeSearch
from application.knowledge.uploads import Uploads
from application.models.chat_setup import ChatSetup
from application.models.choosing import Chooser
from application.models.embedding_setup import EmbeddingSetup
from application.models.tenant_models import TenantModels
from application.services import Services
from bootstrap import choices
from bootstrap.settings import Settings
from domain.access.keys import digest_of
from domain.access.roles import Permission
from domain.access.user import User
from domain.assistants.assistant import Assistant
from domain.knowledge.jobs import PruneVectors
from domain.knowledge.knowledge_base import KnowledgeBase
from domain.knowledge.upload_rules import UploadRules
from infrastructure.clock import SystemClock
from infrastructure.embeddings.registry import EmbedderRegistry
from infrastructure.keywords.index import CachedKeywordIndex
from infrastructure.llm.registry import ChatModelRegistry
from infrastructure.outbound import Outbound
from infrastructure.parsing.formats import FORMATS, advice_for
from infrastructure.parsing.segmenter import ChildSegmenter
from infrastructure.postgres.database import Database
from infrastructure.postgres.job_queue import JobQueue
from infrastructure.postgres.presence import Presence
from infrastructure.postgres.store import PostgresStore
from infrastructure.postgres.vault import Vault
from infrastructure.sources.http_retriever import HttpRetriever
from infrastructure.vectors.pgvector_store import PgVectorStore


class Container(containers.DeclarativeContainer):
    """One process's parts. Its settings have the database's URL and the two keys filled in."""

    settings = Dependency(Settings)
    given = settings.provided

    clock = Singleton(SystemClock)
    database = Singleton(Database, given.database_url, given.database_pool_size, Singleton(Vault, given.secret_key))
    queue = Singleton(JobQueue, given.database_url)
    presence = Singleton(Presence, database)
    store = Singleton(PostgresStore, database, queue, presence)
    outbound = Singleton(Outbound, given.allowed_private_hosts.split.call(","))

    default_chat = Singleton(choices.default_chat, settings)
    default_embedding = Singleton(choices.default_embedding, settings)
    chat_models = Singleton(ChatModelRegistry, outbound, default_chat)
    embedders = Singleton(EmbedderRegistry, outbound, default_embedding)
    models = Singleton(
        TenantModels, store, clock, chat_models, default_chat, default_embedding, given.tenant_calls_per_minute
    )

    qdrant = Singleton(choices.qdrant, settings)
    vectors = Singleton(lambda qdrant, database: qdrant or PgVectorStore(database), qdrant, database)
    keywords = Singleton(CachedKeywordIndex, database, given.keyword_cache_megabytes)
    relevance = Singleton(choices.relevance, settings)
    reranker = Singleton(choices.reranker, settings)
    hybrid = Singleton(HybridRetriever, store, keywords, embedders, vectors, relevance)
    # A new kind of knowledge base joins here, under the name that its `source.kind` will have.
    outside = Dict(http=Singleton(HttpRetriever, outbound, relevance))
    knowledge = Singleton(KnowledgeSearch, store, Singleton(dict, outside, documents=hybrid), reranker)

    segmenter = Singleton(ChildSegmenter, given.parse_seconds, given.parse_megabytes)
    upload_rules = Singleton(UploadRules, FORMATS, given.max_upload_megabytes, advice_for)
    bases = Singleton(
        KnowledgeBases,
        store,
        clock,
        KnowledgeBase,
        Permission.READ_KNOWLEDGE,
        Permission.WRITE_KNOWLEDGE,
        PruneVectors,
        addresses=outbound,
        outside_kinds=Singleton(tuple, outside),
    )
    uploads = Singleton(Uploads, store, clock, upload_rules, bases, outbound)
    reading = Singleton(DocumentReading, store, segmenter)
    generations = Singleton(Generations, store, models, embedders, vectors)

    assistant = Singleton(
        Assistant,
        top_k=given.top_k,
        evidence_threshold=given.evidence_threshold,
        transfer_threshold=given.transfer_threshold,
        script_threshold=given.script_threshold,
        history_tokens=given.history_tokens,
        reply_tokens=given.reply_tokens,
        max_message_characters=given.max_message_characters,
    )
    users = Singleton(Catalogue, store, clock, User, Permission.MANAGE_ACCESS, Permission.MANAGE_ACCESS)

    handlers = Singleton(
        job_handlers,
        reading,
        Singleton(DocumentEmbedding, store, generations, vectors),
        generations,
        Singleton(Summaries, store, assistant, models),
    )
    services = Singleton(
        Services,
        authentication=Singleton(Authentication, store, Singleton(digest_of, given.root_key)),
        tenancy=Singleton(Tenancy, store, clock),
        users=users,
        keyring=Singleton(Keyring, store, clock, users),
        chat_setup=Singleton(
            ChatSetup, store, clock, Singleton(Chooser, store, outbound, ChatModelRegistry.providers), models
        ),
        embedding_setup=Singleton(
            EmbeddingSetup,
            store,
            clock,
            Singleton(Chooser, store, outbound, EmbedderRegistry.providers),
            models,
            embedders,
            generations,
        ),
        knowledge_bases=bases,
        uploads=uploads,
        editing=Singleton(Editing, store, clock, bases, segmenter, upload_rules),
        lab=Singleton(Lab, store, clock, assistant, models, knowledge),
        library=Singleton(Library, store),
        chat=Singleton(Chat, store, presence, clock, assistant, models, knowledge),
        transcripts=Singleton(Transcripts, store, clock),
        health=Singleton(
            Health, database, Dict(embedding=embedders, llm=chat_models, qdrant=qdrant, reranker=reranker)
        ),
    )
