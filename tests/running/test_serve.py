import json
import re
import signal
import socket
import stat
import subprocess

import psutil
import psycopg
import pytest

from tests.support.api import events_in
from tests.support.shop import ABOUT_RETURNS, RETURNS
from tests.support.waiting import eventually


def descendants(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def living(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if lives(process)]


def pasted_example(server):
    line = re.search(r"^ +(curl .+)$", server.output, re.MULTILINE)[1]
    return subprocess.run(line, shell=True, capture_output=True, text=True, check=True).stdout


def test_a_first_start_serves_the_demo_and_ctrl_c_stops_everything(own_server, tmp_path):
    closed = tmp_path / "closed to others"
    closed.mkdir(mode=0o700)
    server = own_server("--demo", data_dir=closed / ("客服 " + "long" * 30)).start()

    name, answer = list(events_in(pasted_example(server).splitlines()))[-1]
    assert (name, answer["sources"][0]["source"]) == ("final", "退换货与配送.md")
    assert server.url.startswith("http://127.0.0.1:")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (server.key_file, closed)] == [0o600, 0o700]
    assert server.root.key not in server.output
    demo, key = server.root.naming("demo"), server.root.key
    assert "30 days" in demo.ask("How long is the return period?")["reply"]
    assert "20" not in demo.ask("一线客服可以发放多少元的优惠券？")["reply"]
    documents = demo.read("/admin/kb/documents")
    demo.ok("DELETE", f"/admin/kb/documents/{documents['items'][0]['id']}")
    started = descendants(server)
    assert "postgres" in {process.name() for process in started}

    assert server.stop() == 0
    eventually(lambda: not living(started))
    assert "Traceback" not in server.output

    demo = demo.at(server.start())
    assert server.root.key == key
    assert demo.read("/admin/kb/documents")["total"] == documents["total"] - 1


@pytest.mark.parametrize("victims", ["server", "everything"])
def test_the_data_is_found_again_after_kill_9(own_server, victims):
    server = own_server("--workers", "2" if victims == "server" else "1").start()
    admin = server.new_tenant()
    admin.index("returns.md", RETURNS)
    answer, started = admin.ask(ABOUT_RETURNS, "s"), descendants(server)

    server.kill()
    for process in living(started) if victims == "everything" else ():
        process.send_signal(signal.SIGKILL)
    admin = admin.at(server.start())

    assert admin.ask(ABOUT_RETURNS, "s")["sources"] == answer["sources"]
    assert len(admin.transcript("s")) == 4
    assert json.loads(pasted_example(server))["total"] == 1
    eventually(lambda: not living(started))


def test_ctrl_c_while_workers_are_starting_stops_everything(own_server):
    server = own_server("--workers", "3").start()
    started = descendants(server)
    assert server.stop() == 0
    eventually(lambda: not living(started))


def test_the_embedded_database_is_started_again_if_it_dies(own_server):
    server = own_server().start()
    admin = server.new_tenant()
    admin.index("returns.md", RETURNS)
    [postgres] = [child for child in psutil.Process(server.process.pid).children() if child.name() == "postgres"]

    postgres.kill()

    eventually(lambda: "starting it again" in server.output and admin.get("/ai/health").status_code == 200)
    assert admin.ask(ABOUT_RETURNS)["sources"]
    assert server.stop() == 0


def test_a_second_server_on_the_same_folder_or_port_is_refused(own_server, tmp_path):
    server = own_server(root_key="a-key-that-was-configured").start()

    same_folder = server.command("serve")
    same_port = server.command("serve", "--port", server.url.rpartition(":")[2], data_dir=tmp_path / "other")

    assert (same_folder.returncode, same_port.returncode) == (1, 1)
    assert "Another Casewright is using" in same_folder.stderr
    assert "Address already in use" in same_port.stderr
    assert json.loads(pasted_example(server))["total"] == 0
    server.stop()
    assert not server.key_file.exists()


@pytest.mark.ac(5, 20)
def test_the_service_is_down_with_its_database_and_comes_back_by_itself(own_server, new_database, postgres):
    url = new_database()
    admin, name = own_server(database_url=url).start().new_tenant(), psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    assert admin.read("/ai/health")["status"] == "ok"

    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connection.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        health, chat = admin.get("/ai/health"), admin.chat("hello")
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    assert (health.status_code, health.json()["status"]) == (503, "down")
    assert (chat.status_code, chat.json()["code"]) == (503, "database_unavailable")
    admin.index("returns.md", RETURNS)
    assert admin.ask(ABOUT_RETURNS)["sources"]


@pytest.mark.ac(5)
def test_a_model_that_cannot_be_reached_is_a_503(own_server, new_database):
    with socket.socket() as nobody_listens:
        nobody_listens.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{nobody_listens.getsockname()[1]}/v1"
        admin = own_server(database_url=new_database(), llm_base_url=url, llm_model="m").start().new_tenant()

        assert admin.read("/ai/health")["status"] == "degraded"
        response = admin.chat("hello")

    assert (response.status_code, response.json()["code"]) == (503, "model_unavailable")
    assert url not in response.text


@pytest.mark.parametrize(
    ("settings", "toml", "said"),
    [
        ({"top_k": "many"}, "", "CASEWRIGHT_TOP_K"),
        ({"llm_model": "m"}, "", "CASEWRIGHT_LLM_BASE_URL"),
        ({"llm_model": "m", "llm_base_url": "http://me:hunter2@127.0.0.1/v1"}, "", "CASEWRIGHT_LLM_BASE_URL"),
        ({"database_url": "postgresql://me:hunter2%@/db"}, "", "malformed"),
        ({"confidence_file": "nowhere.json"}, "", "CASEWRIGHT_CONFIDENCE_FILE"),
        ({}, "prot = 1", "unknown field `prot`"),
        ({}, "port =", "cannot be read"),
        ({}, 'database_url = "postgresql+psycopg://me:hunter2@/db?host=/nonexistent"', "database cannot be used"),
    ],
)
def test_a_wrong_setting_is_named(own_server, settings, toml, said):
    server = own_server(**settings)
    (server.folder / "settings.toml").write_text(toml)

    result = server.command("--config", "settings.toml", "serve")

    assert result.returncode == 1
    assert said in result.stderr
    assert not re.search("Traceback|hunter2", result.stderr)
