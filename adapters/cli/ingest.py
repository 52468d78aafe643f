import asyncio
import hashlib
import io
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import aiohttp
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from adapters.cli.client import Client
from adapters.cli.terminal import plain
from domain.errors import CasewrightError, Invalid, Unavailable
from domain.knowledge.upload_rules import UploadRules

_AT_ONCE = 8


async def ingest_paths(client: Client, paths: Sequence[Path], kb: str | None) -> bool:
    """Whether there was something to index, and all of it was."""
    given = await client.call("GET", "/admin/kb/upload-rules")
    rules = UploadRules(given["formats"], given["maxMegabytes"])
    kb_id = await _base_named(client, kb) if kb else None
    console, tally = (
        Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True),
        Counter[str](),
    )

    def report(outcome: str, path: Path, why: str) -> None:
        tally[outcome] += 1
        console.print(plain(f"{outcome}: {path}: {why}"), style="red" if outcome == "failed" else "yellow")

    files = []
    for path, was_named in _walk(paths):
        if was_named or rules.knows(path.name):
            files.append(path)
        else:
            report("skipped", path, "not a supported format")

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        bar, waiting = progress.add_task("Indexing", total=len(files)), iter(files)

        async def work() -> None:
            for path in waiting:
                try:
                    job = await _index(client, path, rules, kb_id, lambda part: progress.advance(bar, part))
                except Unavailable:
                    raise
                except (CasewrightError, OSError) as error:
                    report("failed", path, getattr(error, "strerror", None) or str(error))
                else:
                    tally.update(indexed=1, segments=job["segmentCount"])
                    for warning in job["warnings"]:
                        report("warning", path, warning)

        await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
        progress.update(bar, completed=len(files))
    print(
        f"Tenant {client.tenant}: {tally['indexed']} indexed ({tally['segments']} segments), "
        f"{tally['failed']} failed, {tally['skipped']} skipped."
    )
    return bool(files) and not tally["failed"]


def _walk(paths: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    for path in paths:
        if not path.is_dir():
            yield path, True
            continue
        for inner in sorted(path.rglob("*")):
            # Hidden files, and the lock files that Office leaves beside an open document.
            if inner.is_file() and not any(part.startswith((".", "~$")) for part in inner.relative_to(path).parts):
                yield inner, False


async def _index(
    client: Client, path: Path, rules: UploadRules, kb_id: str | None, advance: Callable[[float], None]
) -> Any:
    done = 0
    try:
        name = rules.admit(plain(path.name), (await asyncio.to_thread(path.stat)).st_size)
        form = aiohttp.FormData({"origin": _origin_of(path)} | ({"kbId": kb_id} if kb_id else {}), quote_fields=False)
        form.add_field("file", io.BytesIO(await asyncio.to_thread(path.read_bytes)), filename=name)
        job_id = (await client.call("POST", "/admin/kb/documents", data=form))["jobId"]
        pause = 0.03
        while (job := await client.call("GET", f"/admin/kb/index/jobs/{job_id}"))["status"] != "completed":
            if job["status"] == "failed":
                raise Invalid(job["error"])
            advance((job["progress"] - done) / 100)
            done = job["progress"]
            await asyncio.sleep(pause := min(pause * 1.5, 0.5))
        return job
    finally:
        advance((100 - done) / 100)


def _origin_of(path: Path) -> str:
    """So that ingesting a changed file replaces it. Hashed, as the server has no business with our folders."""
    return "file:" + hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]


async def _base_named(client: Client, name_or_id: str) -> str:
    bases = await client.everything("/admin/kb/knowledge-bases")
    matching = [base["id"] for base in bases if name_or_id in (base["id"], base["name"])]
    if len(matching) != 1:
        known = ", ".join(f"{base['name']} ({base['id']})" for base in bases) or "none"
        raise Invalid(plain(f"--kb must name exactly one knowledge base. This tenant has: {known}."))
    return str(matching[0])
