from datetime import datetime
from typing import Protocol

from domain.errors import Invalid


class Clock(Protocol):
    def now(self) -> datetime: ...

    def elapsed(self) -> float:
        """Seconds from an arbitrary start; unlike `now`, it never steps back."""


def check_zoned(**times: datetime | None) -> None:
    for field, time in times.items():
        if time and time.tzinfo is None:
            raise Invalid(f"{field} needs a time zone, such as Z or %2B08:00.", field=field)
