from dataclasses import dataclass

from domain.access.actor import Actor
from domain.access.roles import Role
from domain.catalogue import Entry
from domain.text import check_length


@dataclass(frozen=True, kw_only=True)
class User(Entry):
    name: str
    role: Role
    enabled: bool = True

    def __post_init__(self) -> None:
        check_length("name", self.name, 200)

    def actor(self, tenant_id: str) -> Actor:
        return Actor(f"user:{self.id}", self.role.permissions, tenant_id, role=self.role)
