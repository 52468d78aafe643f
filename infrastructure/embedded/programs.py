import asyncio
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from domain.errors import Unavailable


def installed(name: str, specs: Sequence[str], channel: str, tell: Callable[[str], None]) -> Path:
    """The `bin` folder of conda packages, installed on first use and shared by all data folders."""
    # Root runs PostgreSQL as another user, who cannot enter root's home.
    cache = platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path
    prefix = cache("casewright") / name
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    umask = os.umask(0o022)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_name(f"{name}.lock")):
            if not complete.exists():
                tell(f"Installing {name} from {channel} into {prefix} (first start only).")
                asyncio.run(_install(prefix, specs, channel))
                complete.touch()
    except Exception as error:  # rattler's errors share no base class
        raise Unavailable(
            f"{name} could not be installed: {error}\nSet CASEWRIGHT_CONDA_CHANNEL to a mirror of conda-forge, "
            "or CASEWRIGHT_DATABASE_URL to a PostgreSQL that has pgvector."
        ) from error
    finally:
        os.umask(umask)
    return prefix / "bin"


async def _install(prefix: Path, specs: Sequence[str], channel: str) -> None:
    import rattler

    with tempfile.TemporaryDirectory(dir=prefix.parent) as folder:
        downloads = Path(folder)
        records = await rattler.solve(
            [channel], specs, rattler.Gateway(downloads), virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, downloads, show_progress=False)
