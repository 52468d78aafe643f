"""PostgreSQL as a child process, reached through a private Unix socket and nothing else."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
import psycopg
import structlog
from filelock import FileLock, Timeout

from domain.errors import Unavailable
from infrastructure.embedded.programs import installed

log = structlog.get_logger()

_SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "max_connections": "300",
    "log_checkpoints": "off",
}
_INITDB = ("--username=casewright", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-instructions")


@contextmanager
def embedded_postgres(data_dir: Path, channel: str, tell: Callable[[str], None]) -> Iterator[str]:
    """Yields its URL."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(data_dir / "postgres.lock", timeout=0))
        except Timeout:
            raise Unavailable(
                f"Another Casewright is using {data_dir}. Stop it, or set CASEWRIGHT_DATA_DIR to another folder."
            ) from None
        programs = installed("postgresql-18", ["postgresql=18", "pgvector>=0.8"], channel, tell)
        cluster = stack.enter_context(_Cluster(data_dir / "postgres", programs))
        yield cluster.start()


class _Cluster(ExitStack):
    def __init__(self, home: Path, programs: Path) -> None:
        super().__init__()
        self._home, self._programs = home, programs
        self._log = home.with_suffix(".log")
        self._server: subprocess.Popen[bytes] | None = None
        self._stopping, self._launching = threading.Event(), threading.Lock()

    def start(self) -> str:
        self._home.mkdir(mode=0o700, exist_ok=True)
        self._end_leftover()
        # A socket's path is limited to about 100 characters, which the data folder may exceed.
        sockets = Path(tempfile.mkdtemp(prefix="casewright-", dir="/tmp"))
        self.callback(shutil.rmtree, sockets, ignore_errors=True)
        home, how = self._as_unprivileged(sockets) if os.geteuid() == 0 else (str(self._home), {})
        output = self.enter_context(self._log.open("ab"))
        # In a session of its own, Ctrl-C does not reach it: it must outlive the last write.
        how |= {
            "stdin": subprocess.DEVNULL,
            "stdout": output,
            "stderr": output,
            "start_new_session": True,
            "cwd": "/",
        }
        how["env"] = {
            "PATH": os.defpath,
            "LC_ALL": "C",
            "TZ": "UTC",
        }  # none of our keys, none of the PG* settings
        if not (self._home / "data").exists():
            self._create(home, how)

        settings = [f"--{name}={value}" for name, value in _SETTINGS.items()]
        command = [str(self._programs / "postgres"), "-D", f"{home}/data", "-k", str(sockets), *settings]
        url = f"postgresql://casewright@/postgres?host={quote(str(sockets))}&port=5432"
        self.callback(self._stop)
        # Backends of a killed server may take a moment to notice, and a new one refuses to start until then.
        for _ in range(5):
            self._server = subprocess.Popen(command, **how)
            if _wait_until_ready(self._server, url):
                threading.Thread(target=self._keep_running, args=(command, how), daemon=True).start()
                return url
            time.sleep(1)
        raise self._failure("start")

    def _keep_running(self, command: list[str], how: dict[str, Any]) -> None:
        """The kernel may kill it for memory, and nothing but this process can start it again."""
        while not self._stopping.wait(1):
            with self._launching:
                if self._server and self._server.poll() is not None and not self._stopping.is_set():
                    log.error(f"The embedded PostgreSQL has stopped; starting it again. See {self._log}.")
                    self._server = subprocess.Popen(command, **how)

    def _stop(self) -> None:
        self._stopping.set()
        with self._launching:
            if self._server:
                self._server.send_signal(signal.SIGINT)  # PostgreSQL's fast shutdown
                self._server.wait()

    def _as_unprivileged(self, sockets: Path) -> tuple[str, dict[str, Any]]:
        """PostgreSQL refuses to run as root. Its user reaches the data through an open descriptor,
        so the folders above the data can stay closed to everyone."""
        try:
            account = pwd.getpwnam("casewright")
        except KeyError:
            account = pwd.getpwnam("nobody")
        # Everything, if the folder was restored from a copy or last served under another account.
        adopted = self._home.rglob("*") if self._home.stat().st_uid != account.pw_uid else ()
        for path in (sockets, *adopted, self._home):
            os.lchown(path, account.pw_uid, account.pw_gid)
        descriptor = os.open(self._home, os.O_RDONLY)
        self.callback(os.close, descriptor)
        how = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "pass_fds": [descriptor]}
        return f"/proc/self/fd/{descriptor}", how

    def _create(self, home: str, how: dict[str, Any]) -> None:
        """Under another name first, so that a first start that is killed leaves no half-made database."""
        for stale in self._home.glob("new-*"):
            shutil.rmtree(stale, ignore_errors=True)
        name = f"new-{os.getpid()}"
        if subprocess.run([str(self._programs / "initdb"), "-D", f"{home}/{name}", *_INITDB], **how).returncode:
            raise self._failure("be created")
        (self._home / name).rename(self._home / "data")

    def _end_leftover(self) -> None:
        """We hold the folder's lock, so a server that runs in it was left by a Casewright that was killed."""
        pid_file = self._home / "data/postmaster.pid"
        if not pid_file.exists():
            return
        lines = pid_file.read_text().splitlines()
        with suppress(psutil.Error, IndexError, ValueError):
            process, sockets = psutil.Process(int(lines[0])), lines[4]
            # After a reboot the number may be another program's; the socket folder's random name is proof.
            if sockets and sockets in process.cmdline():
                process.send_signal(signal.SIGINT)
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.05)
        pid_file.unlink(missing_ok=True)
        if len(lines) > 4 and lines[4].startswith("/tmp/casewright-"):
            shutil.rmtree(lines[4], ignore_errors=True)

    def _failure(self, verb: str) -> Unavailable:
        said = "\n".join(self._log.read_text(errors="replace").splitlines()[-8:])
        return Unavailable(f"The embedded PostgreSQL could not {verb}. From {self._log}:\n{said}")


def _wait_until_ready(server: subprocess.Popen[bytes], url: str) -> bool:
    while server.poll() is None:
        if psycopg.pq.PGconn.ping(url.encode()) == psycopg.pq.Ping.OK:
            return True
        time.sleep(0.02)
    return False
