from enum import StrEnum


class Permission(StrEnum):
    CHAT = "chat"
    READ_KNOWLEDGE = "knowledge.read"
    WRITE_KNOWLEDGE = "knowledge.write"
    READ_SESSIONS = "sessions.read"
    READ_CHANGES = "changes.read"
    MANAGE_ACCESS = "access.manage"
    MANAGE_MODELS = "models.manage"
    OPERATE = "operate"  # tenants and service keys; no role has it


class Role(StrEnum):
    AGENT = "agent"
    TEAM_LEAD = "team_lead"
    DEPARTMENT_HEAD = "department_head"
    ENGINEER = "engineer"
    QUALITY = "quality"
    ADMIN = "admin"

    @property
    def permissions(self) -> frozenset[Permission]:
        return _GRANTED[self]


CHAT_ONLY = frozenset({Permission.CHAT})
_STAFF = CHAT_ONLY | {Permission.READ_KNOWLEDGE}
_SUPERVISOR = _STAFF | {Permission.READ_SESSIONS}

_GRANTED = {
    Role.AGENT: _STAFF,
    Role.TEAM_LEAD: _SUPERVISOR,
    Role.DEPARTMENT_HEAD: _SUPERVISOR,
    Role.ENGINEER: _STAFF,
    Role.QUALITY: _SUPERVISOR | {Permission.READ_CHANGES},
    Role.ADMIN: frozenset(Permission) - {Permission.OPERATE},
}
