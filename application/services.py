from dataclasses import dataclass

from application.access.authentication import Authentication
from application.access.keyring import Keyring
from application.access.tenancy import Tenancy
from application.catalogue import Catalogue
from application.conversations.chat import Chat
from application.conversations.transcripts import Transcripts
from application.health import Health
from application.knowledge.bases import KnowledgeBases
from application.knowledge.editing import Editing
from application.knowledge.lab import Lab
from application.knowledge.library import Library
from application.knowledge.uploads import Uploads
from application.models.chat_setup import ChatSetup
from application.models.embedding_setup import EmbeddingSetup
from domain.access.user import User


@dataclass(frozen=True, kw_only=True)
class Services:
    """The use cases that callers from outside can reach."""

    authentication: Authentication
    tenancy: Tenancy
    users: Catalogue[User]
    keyring: Keyring
    chat_setup: ChatSetup
    embedding_setup: EmbeddingSetup
    knowledge_bases: KnowledgeBases
    uploads: Uploads
    editing: Editing
    lab: Lab
    library: Library
    chat: Chat
    transcripts: Transcripts
    health: Health
