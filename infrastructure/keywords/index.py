import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

import numpy as np
from sqlalchemy import text

from domain.access.actor import Actor
from domain.knowledge.search import SearchedBase
from infrastructure.keywords.analysis import asked
from infrastructure.keywords.bm25 import Keys, Matches, Part
from infrastructure.postgres.database import Database

_FETCH = 512  # segments at a time, so that other queries get their turn at the pool and the event loop

_LIVE = text("""
    SELECT string_agg(int8send(key), '') FROM segments WHERE tenant_id = :tenant AND kb_id = :base AND enabled
""")
_TERMS = text("SELECT key, terms FROM segments WHERE tenant_id = :tenant AND key = ANY(CAST(:keys AS bigint[]))")


@dataclass
class _Cached:
    revision: int = -1
    parts: list[Part] = field(default_factory=list)
    size: int = 0
    refreshing: asyncio.Lock = field(default_factory=asyncio.Lock)


class CachedKeywordIndex:
    """BM25 in this process's memory, over the terms that PostgreSQL stores with each segment.

    It is only a cache: every search brings the revisions that it must reflect, and it catches up first.
    """

    def __init__(self, database: Database, most_megabytes: int) -> None:
        self._database = database
        self._most_bytes = most_megabytes * 2**20
        self._cached: OrderedDict[tuple[str, UUID], _Cached] = OrderedDict()

    async def search(self, actor: Actor, bases: Sequence[SearchedBase], question: str, limit: int) -> Matches:
        parts = [part for base in bases for part in await self._parts_of(actor, base, keep=len(bases))]
        return await asyncio.to_thread(lambda: Matches(parts, asked(question), limit))

    async def _parts_of(self, actor: Actor, base: SearchedBase, keep: int) -> list[Part]:
        key = (actor.tenant, base.id)
        cached = self._cached.setdefault(key, _Cached())
        self._cached.move_to_end(key)
        async with cached.refreshing:
            if cached.revision < base.revision:
                cached.parts = await self._refreshed(actor, base.id, cached.parts)
                cached.revision, cached.size = base.revision, sum(part.size for part in cached.parts)
                self._forget_least_used(keep)
        return cached.parts

    async def _refreshed(self, actor: Actor, kb_id: UUID, parts: list[Part]) -> list[Part]:
        async with self._database.transaction(actor) as rows:
            live = np.frombuffer((await rows.run(_LIVE, base=kb_id)).scalar() or b"", ">i8").astype(np.int64)
        kept, missing = await asyncio.to_thread(_what_to_rebuild, parts, live)
        for start in range(0, len(missing), Part.MOST_SEGMENTS):
            if terms := await self._terms(actor, missing[start : start + Part.MOST_SEGMENTS]):
                kept.append(await asyncio.to_thread(Part, list(terms), list(terms.values())))
        return kept

    async def _terms(self, actor: Actor, keys: Keys) -> dict[int, bytes]:
        terms: dict[int, bytes] = {}
        for start in range(0, len(keys), _FETCH):
            async with self._database.transaction(actor) as rows:
                found = await rows.run(_TERMS, keys=keys[start : start + _FETCH].tolist())
                terms |= {row.key: row.terms for row in found}
        return terms

    def _forget_least_used(self, keep: int) -> None:
        size = sum(cached.size for cached in self._cached.values())
        while size > self._most_bytes and len(self._cached) > keep:
            size -= self._cached.popitem(last=False)[1].size


def _what_to_rebuild(parts: list[Part], live: Keys) -> tuple[list[Part], Keys]:
    kept = sorted((part for part in parts if np.isin(part.keys, live).all()), key=lambda part: -len(part.keys))
    missing = np.setdiff1d(live, np.concatenate([live[:0], *(part.keys for part in kept)]), assume_unique=True)
    # Small parts are folded in, so that many small uploads leave few parts and each is rebuilt seldom.
    while kept and len(kept[-1].keys) <= min(len(missing), Part.MOST_SEGMENTS // 2):
        missing = np.concatenate([missing, kept.pop().keys])
    return kept, np.sort(missing)
