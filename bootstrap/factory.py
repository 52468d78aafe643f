"""What a worker process is handed. It imports nothing heavy, so the worker answers its supervisor at once."""

from typing import Any

from bootstrap.settings import Settings


def load_application(settings: Settings) -> Any:
    from bootstrap.process import application

    return application(settings)
