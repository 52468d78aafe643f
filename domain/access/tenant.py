import re
from dataclasses import dataclass
from datetime import datetime

from domain.errors import Invalid
from domain.text import check_length


def check_tenant_id(field: str, tenant_id: str) -> None:
    # It travels in a header, so it keeps to ASCII.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}", tenant_id):
        raise Invalid(
            f"{field} must be 1 to 64 letters, digits or _ . @ -, starting with a letter or digit.",
            field=field,
        )


@dataclass(frozen=True, slots=True)
class Tenant:
    id: str
    name: str
    created_at: datetime

    def __post_init__(self) -> None:
        check_tenant_id("id", self.id)
        check_length("name", self.name, 200)
