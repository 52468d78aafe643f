import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

from tests.support.api import Api
from tests.support.waiting import eventually

CASEWRIGHT = Path(sys.executable).with_name("casewright")


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CASEWRIGHT_")}
    return inherited | {
        name if name.isupper() else f"CASEWRIGHT_{name.upper()}": str(value) for name, value in settings.items()
    }


class Server:
    """`casewright serve`, as an operator runs it. Settings are keyword arguments."""

    def __init__(self, folder, *arguments, program=CASEWRIGHT, **settings):
        self.folder, self.arguments, self.program = folder, arguments, program
        self.settings = {"data_dir": folder / "data", "port": 0, **settings}
        self.process = None
        folder.mkdir(exist_ok=True)

    @property
    def output(self):
        return (self.folder / "output.txt").read_text()

    def start(self, **changes):
        self.settings |= changes
        with (self.folder / "output.txt").open("w") as output:
            self.process = subprocess.Popen(
                [self.program, "serve", *self.arguments],
                env=environment(**self.settings),
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        eventually(lambda: "Ctrl-C stops it" in self.output or self.process.poll() is not None, 300)
        assert self.process.poll() is None, self.output
        self.url = re.search(r"is at (\S+)", self.output)[1]
        self.key_file = Path(re.search(r"Root key: +(.+)", self.output)[1])
        self.root = Api(self.url, self.key_file.read_text().strip())
        self.root.get("/ai/health")
        return self

    def stop(self):
        """Ctrl-C, which a terminal sends to the whole process group."""
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
            return self.process.wait(60)
        return None

    def kill(self):
        self.process.kill()
        self.process.wait()

    def new_tenant(self):
        """A new tenant's admin."""
        id = f"shop-{uuid4().hex[:8]}"
        self.root.ok("POST", "/admin/tenants", json={"id": id, "name": id})
        return self.root.naming(id).new_user("admin")

    def command(self, *arguments, **settings):
        env = environment(**self.settings | settings)
        return subprocess.run([self.program, *arguments], env=env, cwd=self.folder, capture_output=True, text=True)
