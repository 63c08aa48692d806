"""Where compiled kernels are kept, also when neither the install nor the home folder can be written."""

import os
import secrets
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

BESIDE_SOURCE = Path(__file__).with_name("__pycache__")


def cache_folder() -> Path | None:
    """The first that can be written. numba's own search ends in an error, and on Windows may never end."""
    for folder in _candidates():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            probe = folder / secrets.token_hex(8)
            probe.touch()
            probe.unlink()
            return folder
    return None


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen)
    yield BESIDE_SOURCE
    yield user_cache_path("numba", appauthor=False)
    if sys.platform != "win32":
        with suppress(OSError):
            folder = Path(tempfile.gettempdir(), f"egviz-kernels-{os.getuid()}")
            folder.mkdir(0o700, exist_ok=True)
            # The cache is code that will be run, so nobody else may have made the folder or have access.
            status = folder.lstat()
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077:
                yield folder
