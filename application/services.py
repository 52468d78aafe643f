from dataclasses import dataclass

from application.access.authentication import Authentication
from application.access.keyring import Keyring
from application.access.tenancy import Tenancy
from application.catalogue import Catalogue
from application.conversations.chat import Chat
from application.conversations.transcripts import Transcripts
from application.health import Health
from application.knowledge.library import Library
from application.knowledge.uploads import Uploads
from domain.access.user import User
from domain.knowledge.knowledge_base import KnowledgeBase


@dataclass(frozen=True, kw_only=True)
class Services:
    """The use cases that callers from outside can reach."""

    authentication: Authentication
    tenancy: Tenancy
    users: Catalogue[User]
    keyring: Keyring
    knowledge_bases: Catalogue[KnowledgeBase]
    uploads: Uploads
    library: Library
    chat: Chat
    transcripts: Transcripts
    health: Health
