import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from domain.health import Check, Checked, Condition


@dataclass(frozen=True, slots=True)
class HealthReport:
    status: Condition
    checks: dict[str, Check]


@dataclass(frozen=True)
class Health:
    database: Checked
    others: Mapping[str, Checked | None]  # without one the service narrows, but goes on; None is not set up

    async def report(self) -> HealthReport:
        parts = {"database": self.database, **{name: part for name, part in self.others.items() if part}}
        checks = dict(zip(parts, await asyncio.gather(*(p.check() for p in parts.values())), strict=True))
        if checks["database"].status is Condition.DOWN:
            return HealthReport(Condition.DOWN, checks)
        all_well = all(check.status is Condition.OK for check in checks.values())
        return HealthReport(Condition.OK if all_well else Condition.DEGRADED, checks)
