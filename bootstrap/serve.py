import asyncio
import ipaddress
import json
import shlex
import signal
import socket
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import uvicorn
from msgspec.structs import replace
from uvicorn.supervisors import Multiprocess

from bootstrap import demo as demo_shop
from bootstrap.choices import check_choices
from bootstrap.data_folder import DataFolder
from bootstrap.factory import load_application
from bootstrap.logs import set_up_logs
from bootstrap.settings import Settings
from domain.errors import Invalid, Unavailable
from infrastructure.embedded.postgres import embedded_postgres
from infrastructure.postgres.migrate import migrate

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def serve(settings: Settings, demo: bool) -> None:
    set_up_logs(settings.log_level)
    _stop_cleanly_on_signals()
    folder, tell = DataFolder(settings.data), partial(print, flush=True)
    check_choices(settings)
    folder.prepare()
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(settings))
        url = settings.database_url or stack.enter_context(embedded_postgres(folder.path, settings.conda_channel, tell))
        migrate(url)
        key, key_file = stack.enter_context(folder.root_key(settings.root_key))
        secret_key = settings.secret_key or folder.generated("secret.key")
        settings = replace(settings, database_url=url, root_key=key, secret_key=secret_key)
        if demo:
            asyncio.run(demo_shop.add_once(settings))

        # From here a caller is not refused: it waits for the moment until the application is up.
        listener.listen(2048)
        address = _address_of(listener)
        stack.enter_context(folder.announced(address, key_file))
        tell(_welcome(settings, address, key_file, demo))
        _run(settings, listener)


def _stop_cleanly_on_signals() -> None:
    def stop(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not leave PostgreSQL running
        sys.exit(0)

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # under nohup it stays ignored
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _bound(settings: Settings) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        message = f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}."
        raise Unavailable(f"{message} Choose another with --host or --port, or CASEWRIGHT_PORT.") from error
    exposed = not ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    if exposed and settings.root_key and len(settings.root_key) < 16:
        raise Invalid("CASEWRIGHT_ROOT_KEY needs at least 16 characters when other machines can connect.")
    return listener


def _address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _welcome(settings: Settings, address: str, key_file: Path, demo: bool) -> str:
    authorization = f'-H "Authorization: Bearer $(cat {shlex.quote(str(key_file))})"'
    if demo:
        body = json.dumps(demo_shop.FIRST_QUESTION, ensure_ascii=False, separators=(",", ":"))
        headers = "-H 'Content-Type: application/json' -H 'Accept: text/event-stream'"
        example = f"curl -N {address}/ai/chat {authorization} {headers} -d {shlex.quote(body)}"
    else:
        example = f"curl {address}/admin/tenants {authorization}"
    model = settings.llm_model or "none, so answers are quoted (set CASEWRIGHT_LLM_BASE_URL and _LLM_MODEL)"
    return (
        f"\nCasewright is at {address}\n"
        f"  Root key:    {key_file}\n"
        f"  Data:        {settings.data}\n"
        f"  Chat model:  {model}\n\n"
        f"Try it:\n  {example}\n\nCtrl-C stops it.\n"
    )


def _run(settings: Settings, listener: socket.socket) -> None:
    config = uvicorn.Config(
        partial(load_application, settings),
        factory=True,
        workers=settings.workers,
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
        timeout_keep_alive=75,  # longer than proxies and clients keep theirs, so that they close first
        timeout_worker_healthcheck=15,  # a stop also waits this long for a worker that dies while being asked
    )
    if settings.workers > 1:
        Multiprocess(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    server.run([listener])
    if not server.started:
        raise Unavailable("The server could not start; the lines above say why.")
