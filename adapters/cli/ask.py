from typing import Any
from uuid import uuid4

import click

from adapters.cli.client import Client
from adapters.cli.terminal import plain
from domain.errors import CasewrightError, Unavailable


async def ask_question(client: Client, question: str, session: str | None) -> None:
    body = {
        "sessionId": session or f"cli-{uuid4().hex}",
        "currentMessage": question,
        "channelType": "cli",
        "metadata": {"tenantId": client.tenant},
    }
    shown, last = "", None
    async for name, data in client.events("/ai/chat", body):
        if name == "message":
            shown += data["delta"]
            click.echo(plain(data["delta"]), nl=False)
        else:
            last = name, data
    if shown:
        click.echo()
    if last is None:
        raise Unavailable("The reply broke off.")
    name, data = last
    if name == "error":
        raise CasewrightError(data["message"])
    if data["reply"] != shown:
        click.echo(plain(data["reply"]))
    _show_grounds(data)


def _show_grounds(answer: dict[str, Any]) -> None:
    click.echo()
    for number, source in enumerate(answer["sources"], 1):
        place = " > ".join([source["source"], *source["headings"]])
        page = f", page {source['page']}" if source["page"] else ""
        click.secho(plain(f"[{number}] {place}{page} ({source['score']:.2f})"), fg="cyan")
    advice = f"; transfer to a person ({answer['transferReason']})" if answer["shouldTransfer"] else ""
    click.secho(f"Confidence {answer['confidence']:.2f}{advice}", fg="yellow" if advice else "green")
