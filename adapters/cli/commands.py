"""Imports nothing heavy at the top, so that `--help` answers at once."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import click

from domain.errors import CasewrightError

if TYPE_CHECKING:
    from adapters.cli.client import Client


class Installation(Protocol):
    """What the commands need from this machine."""

    def configure(self, config: Path | None) -> None: ...

    def serve(self, host: str | None, port: int | None, workers: int | None, demo: bool) -> None: ...

    def evaluate(self, folder: Path, chinese_model: str | None, fit: Path | None) -> None: ...

    def export_model(self, source: str, folder: Path, reranker: bool) -> None: ...

    def local_server(self) -> AbstractContextManager[tuple[str, str]]:
        """The address and root key of the running server, or of one started for the occasion."""


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CasewrightError as error:
            raise click.ClickException(error.message) from error


@click.group(cls=_Commands)
@click.version_option(package_name="casewright")
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="CASEWRIGHT_CONFIG",
    help="A TOML file of settings. Default: casewright.toml in the data folder.",
)
@click.pass_obj
def casewright(installation: Installation, config: Path | None) -> None:
    """Customer service that answers from your documents, and cites them."""
    installation.configure(config)


@casewright.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any free port.  [default: 8000]")
@click.option("--workers", type=click.IntRange(1), help="Processes to run.  [default: 1]")
@click.option("--demo", is_flag=True, help="Add, once, the tenant 'demo' with a small shop's knowledge.")
@click.pass_obj
def serve(installation: Installation, host: str | None, port: int | None, workers: int | None, demo: bool) -> None:
    """Run the API and the background jobs."""
    installation.serve(host, port, workers, demo)


def _server_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--key", envvar="CASEWRIGHT_API_KEY", help="Default: this machine's root key."),
        click.option("--url", envvar="CASEWRIGHT_URL", help="Default: this machine's server, started if need be."),
        click.option("--tenant", envvar="CASEWRIGHT_TENANT", help="Default: the key's tenant, or the only one."),
    ):
        command = option(command)
    return click.pass_obj(command)


@casewright.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(path_type=Path))
@click.option("--kb", help="A knowledge base's name or id. Default: the general one.")
@_server_options
def ingest(installation: Installation, paths: tuple[Path, ...], kb: str | None, **server: str | None) -> None:
    """Upload files and folders, and wait until they are searchable."""
    from adapters.cli.ingest import ingest_paths

    if not _with_client(installation, lambda client: ingest_paths(client, paths, kb), **server):
        raise SystemExit(1)


@casewright.command()
@click.argument("question")
@click.option("--session", help="Continue this session. Default: a new one.")
@_server_options
def ask(installation: Installation, question: str, session: str | None, **server: str | None) -> None:
    """Ask as a customer would, and show the reply with its sources."""
    from adapters.cli.ask import ask_question

    _with_client(installation, lambda client: ask_question(client, question, session), **server)


@casewright.command("eval")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--chinese-model", help="The embedding model for Chinese sets. Default: the server's, as for English.")
@click.option("--fit", type=click.Path(dir_okay=False, path_type=Path), help="Refit confidence, into this file.")
@click.pass_obj
def evaluate(installation: Installation, folder: Path, chinese_model: str | None, fit: Path | None) -> None:
    """Score retrieval on corpus.jsonl and queries.jsonl in FOLDER, or in each of its subfolders."""
    installation.evaluate(folder, chinese_model, fit)


@casewright.group()
def models() -> None:
    """Work with local models."""


@models.command()
@click.argument("model")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--reranker", is_flag=True, help="The model is a cross-encoder.")
@click.pass_obj
def export(installation: Installation, model: str, folder: Path, reranker: bool) -> None:
    """Convert a sentence-transformers MODEL to ONNX, in FOLDER."""
    installation.export_model(model, folder, reranker)
    click.echo(f"Wrote {folder}.")


def _with_client(installation: Installation, work: Callable[["Client"], Awaitable[Any]], **server: str | None) -> Any:
    import asyncio
    from contextlib import nullcontext

    from adapters.cli.client import connected

    async def run(url: str, key: str) -> Any:
        async with connected(url, key, server["tenant"]) as client:
            return await work(client)

    url, key = server["url"], (server["key"] or "").strip()
    if url and not url.startswith(("http://", "https://")):
        raise click.UsageError("--url must begin with http:// or https://.")
    if url and not key:
        # This machine's root key is never sent to an address that someone typed.
        raise click.UsageError("With --url, give --key or CASEWRIGHT_API_KEY.")
    with nullcontext((url, "")) if url else installation.local_server() as (address, root_key):
        return asyncio.run(run(address, key or root_key))
