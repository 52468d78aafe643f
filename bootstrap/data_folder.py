"""The files through which a running server and this machine's commands find each other."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from domain.access.keys import new_secret
from domain.errors import Unavailable


@dataclass(frozen=True)
class DataFolder:
    path: Path

    def prepare(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            message = f"The data folder {self.path} cannot be used: {error.strerror}. Set CASEWRIGHT_DATA_DIR."
            raise Unavailable(message) from error

    @contextmanager
    def root_key(self, configured: str | None) -> Iterator[tuple[str, Path]]:
        """The key, and a file that holds it. One that was configured lies there only while the server runs."""
        if configured:
            with self._for_now("configured-root.key", configured) as file:
                yield configured, file
            return
        yield self.generated("root.key"), self.path / "root.key"

    def generated(self, name: str) -> str:
        file = self.path / name
        with FileLock(self.path / "keys.lock"):
            if not (file.exists() and file.read_text().strip()):
                _write_private(file, new_secret())
        return file.read_text().strip()

    @contextmanager
    def announced(self, url: str, key_file: Path) -> Iterator[None]:
        with ExitStack() as stack:
            # Held already by another server on the same outside database: commands go on using that one.
            with suppress(Timeout):
                stack.enter_context(FileLock(self.path / "server.lock", timeout=0.5))
                stack.enter_context(self._for_now("server.json", json.dumps([url, str(key_file)])))
            yield

    def running_server(self) -> tuple[str, str] | None:
        """Its address and root key. The lock tells a live server from the file that a killed one left."""
        try:
            url, key_file = json.loads((self.path / "server.json").read_text())
            with FileLock(self.path / "server.lock", timeout=0):
                return None
        except FileNotFoundError:
            return None
        except Timeout:
            return url, Path(key_file).read_text().strip()

    @contextmanager
    def _for_now(self, name: str, text: str) -> Iterator[Path]:
        file = self.path / name
        _write_private(file, text)
        try:
            yield file
        finally:
            file.unlink(missing_ok=True)


def _write_private(file: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:  # mode 0600
        draft.write(text + "\n")
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(file)
