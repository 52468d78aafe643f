from dataclasses import dataclass, replace

from domain.access.roles import Permission, Role
from domain.access.tenant import check_tenant_id
from domain.errors import Forbidden, Invalid


@dataclass(frozen=True, slots=True)
class Actor:
    id: str  # "root", "system", "user:<id>" or "key:<id>"; it owns sessions and signs changes
    permissions: frozenset[Permission] = frozenset()
    tenant_id: str | None = None
    may_name: frozenset[str] | None = None  # for an actor without a tenant; None is any
    role: Role | None = None

    @classmethod
    def system(cls, tenant_id: str | None = None) -> "Actor":
        return cls("system", frozenset(Permission), tenant_id)

    @property
    def tenant(self) -> str:
        if self.tenant_id is None:
            raise Invalid("This key must name a tenant.", "tenant_required")
        return self.tenant_id

    def can(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, permission: Permission) -> None:
        if not self.can(permission):
            raise Forbidden(f"This key lacks the permission {permission}.", permission=permission)

    def within(self, tenant_id: str, field: str) -> "Actor":
        check_tenant_id(field, tenant_id)
        allowed = {self.tenant_id} if self.tenant_id else self.may_name
        if allowed is not None and tenant_id not in allowed:
            raise Forbidden(f"This key may not use the tenant {tenant_id}.", "tenant_forbidden", field=field)
        return replace(self, tenant_id=tenant_id)


ROOT = Actor("root", frozenset(Permission))
