import getpass
import grp
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import psycopg
import pytest

from infrastructure.embedded.programs import installed
from tests.support.shop import ABOUT_RETURNS
from tests.support.waiting import eventually


def open_transactions(server):
    with psycopg.connect(server.settings["database_url"]) as connection:
        return connection.execute(
            "SELECT query FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'"
        ).fetchall()


@pytest.mark.fault(1)
def test_a_client_that_leaves_frees_the_session_and_keeps_the_text_so_far(generating, shop, model):
    model.script = ["So far", Event()]
    for _ in range(6):  # more than the pool has connections
        with shop.streaming(ABOUT_RETURNS, "s") as events:
            next(event for event in events if event[0] == "message")

    eventually(lambda: shop.transcript("s")[1::2] == [("assistant", "So far", "interrupted")] * 6)
    eventually(lambda: model.open_streams == 0 and not open_transactions(generating))
    model.script = ["Whole"]
    assert shop.ask(ABOUT_RETURNS, "s")["reply"] == "Whole"


@pytest.mark.fault(1)
def test_clients_that_leave_at_once_leave_no_reply_sending(generating, shop, model):
    model.script = [Event()]

    def hang_up(number):
        with shop.streaming(ABOUT_RETURNS, f"s{number % 8}"):
            pass

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(hang_up, range(40)))

    for number in range(8):
        eventually(lambda n=number: shop.transcript(f"s{n}")[1::2] == [("assistant", "", "interrupted")] * 5)
    eventually(lambda: model.open_streams == 0 and not open_transactions(generating))
    model.script = ["Whole"]
    with ThreadPoolExecutor(8) as pool:
        assert {a["reply"] for a in pool.map(shop.ask, [ABOUT_RETURNS] * 16)} == {"Whole"}


@pytest.fixture
def nginx(generating, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    user = f"user {getpass.getuser()} {grp.getgrgid(os.getgid()).gr_name};"
    (tmp_path / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders}"
        f" server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {generating.url}; }} }} }}"
    )
    program = installed("nginx", ["nginx"], "conda-forge", print) / "nginx"
    with subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually(lambda: listens(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.fault(3)
def test_behind_a_default_nginx_deltas_and_heartbeats_arrive_as_they_are_made(shop, model, nginx):
    go_on = Event()
    model.script = ["First", go_on, " second"]

    with replace(shop, url=nginx).streaming(ABOUT_RETURNS) as events:
        # The model cannot finish until these have come through.
        assert next(event for event in events if event[0] != "heartbeat") == ("message", {"delta": "First"})
        assert next(events) == ("heartbeat", None)
        go_on.set()
        assert list(events)[-1][1]["reply"] == "First second"


@pytest.mark.fault(4)
def test_two_hundred_slow_streams_finish_on_five_connections(generating, shop, model):
    assert generating.settings["database_pool_size"] == 5
    go_on = Event()
    model.script = ["Slow ", go_on, "reply"]

    with ThreadPoolExecutor(200) as pool:
        streams = [pool.submit(shop.events, ABOUT_RETURNS) for _ in range(200)]
        try:
            eventually(lambda: model.open_streams == 200)
            assert shop.read("/ai/health")["checks"]["database"]["status"] == "ok"
            eventually(lambda: not open_transactions(generating))
        finally:
            go_on.set()

    assert [stream.result()[-1][1]["reply"] for stream in streams] == ["Slow reply"] * 200
