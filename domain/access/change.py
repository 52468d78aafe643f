from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Change:
    """One line of the record of who changed a tenant's configuration or knowledge."""

    at: datetime
    actor: str
    action: str
    kind: str
    subject_id: str
    fields: list[str]
