import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from adapters.cli.commands import casewright
from bootstrap.settings import Settings, load_settings
from domain.errors import Unavailable


class LocalInstallation:
    _config: Path | None = None

    def configure(self, config: Path | None) -> None:
        self._config = config

    def serve(self, host: str | None, port: int | None, workers: int | None, demo: bool) -> None:
        options = {"host": host, "port": port, "workers": workers}
        settings = replace(self._settings, **{name: given for name, given in options.items() if given is not None})

        from bootstrap.serve import serve

        serve(settings, demo)

    def evaluate(self, folder: Path, chinese_model: str | None, fit: Path | None) -> None:
        from bootstrap.evaluate import evaluate

        evaluate(self._settings, folder, chinese_model, fit)

    def export_model(self, source: str, folder: Path, reranker: bool) -> None:
        from infrastructure.embeddings.export import export_model

        export_model(source, folder, reranker=reranker)

    @contextmanager
    def local_server(self) -> Iterator[tuple[str, str]]:
        from bootstrap.data_folder import DataFolder

        folder = DataFolder(self._settings.data)
        if found := folder.running_server():
            yield found
            return
        print("No server is running; starting one for this command.", file=sys.stderr)
        config = ["--config", str(self._config)] if self._config else []
        # -P: the folder that the user stands in may have a package called `domain` too.
        command = [
            sys.executable,
            "-P",
            "-m",
            "bootstrap.main",
            *config,
            "serve",
            "--host=127.0.0.1",
            "--port=0",
        ]
        with (
            tempfile.TemporaryFile("w+") as output,
            subprocess.Popen([*command, "--workers=1"], stdout=output, stderr=output) as server,
        ):
            try:
                while not (found := folder.running_server()):
                    if server.poll() is not None:
                        output.seek(0)
                        raise Unavailable(output.read().strip().removeprefix("Error: "))
                    time.sleep(0.05)
                yield found
            finally:
                server.terminate()

    @property
    def _settings(self) -> Settings:
        return load_settings(self._config)


def main() -> None:
    casewright(obj=LocalInstallation(), prog_name="casewright")


if __name__ == "__main__":
    main()
