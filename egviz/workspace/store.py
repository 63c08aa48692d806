"""One browser's part of the data folder: each piece of its work, and its progress through the lessons.

A piece of work is a folder with a workspace file, a note for the list, and each data file under its digest.
Files are replaced whole or not at all, and nothing is removed until its successor is in place.
"""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path
from pydantic import ValidationError

from egviz.errors import EgvizError, counted
from egviz.saved import folder1, format2
from egviz.workspace.dataset import Upload
from egviz.workspace.file import parse_workspace, workspace_bytes
from egviz.workspace.sharing import without_uploads
from egviz.workspace.state import Workspace

WORKSPACE, ABOUT, PROGRESS = "workspace.egviz.json", "about.json", "progress.json"
_PAUSES = (0.02, 0.1, 0.3)
Stamp = tuple[int, int]
"""Tells one writing of a file from another."""


class Work(NamedTuple):
    """An entry of the list of recent work. `changed` is in seconds since the epoch."""

    token: str
    name: str
    summary: str
    opening: str
    changed: float


def data_folder() -> Path:
    chosen = os.environ.get("EGVIZ_DATA_DIR")
    return Path(chosen).expanduser() if chosen else user_data_path("egviz", appauthor=False)


def summary_of(workspace: Workspace) -> str:
    steps, searches = len(workspace.history.steps), len(workspace.searches)
    found = f", {counted(searches, 'search', 'searches')}" * bool(searches)
    return f"{workspace.dataset.title if workspace.dataset else 'No data'}: {counted(steps, 'step')}{found}"


class Store:
    """Only the `browser`'s secret leads to its folder.

    In a room, `public` has the files that the server was started with. No data is then written at all.
    """

    def __init__(self, root: Path, browser: str, public: Iterable[Upload] | None = None) -> None:
        self.public = None if public is None else list(public)
        self.root = root / ("work" if public is None else "room")
        self.folder = self.root / hashlib.sha256(browser.encode(errors="replace")).hexdigest()[:32]

    def withholds(self, workspace: Workspace) -> bool:
        """Whether some of its data is not saved."""
        return self.public is not None and any(each.source not in self.public for each in workspace.uploads)

    def recent(self) -> list[Work]:
        found = []
        for path in self.folder.glob(f"*/{WORKSPACE}"):
            with suppress(OSError):
                name, summary, opening = "", "Work", ""
                with suppress(OSError, ValidationError):
                    about = folder1.About.model_validate_json(path.with_name(ABOUT).read_bytes())
                    name, summary, opening = about.name, about.summary, about.opening
                found.append(Work(path.parent.name, name, summary, opening, path.stat().st_mtime))
        return found

    def stamp(self, token: str) -> Stamp | None:
        try:
            status = (self.folder / token / WORKSPACE).stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_ino

    def read(self, token: str) -> tuple[Workspace, list[str]]:
        folder, public = self.folder / token, {upload.sha256: upload.content for upload in self.public or ()}
        try:
            content = (folder / WORKSPACE).read_bytes()
        except OSError as error:
            raise EgvizError(f"It cannot be read: {error.strerror}.") from None
        return parse_workspace(content, partial(beside, folder) if self.public is None else public.get)

    def write(self, work: Work, workspace: Workspace) -> None:
        """Raises OSError, and then what was saved before is still there."""
        folder, wanted = self._made(self.folder / work.token), {WORKSPACE, ABOUT}

        def kept(upload: Upload) -> format2.File:
            wanted.add(upload.sha256)
            if self.public is None and not (folder / upload.sha256).exists():
                _replace(folder / upload.sha256, upload.content)
            return format2.File(filename=upload.filename, content=None, sha256=upload.sha256)

        if self.public is not None:
            workspace = without_uploads(workspace, self.public)
        content = workspace_bytes(workspace, kept, copies=self.public is None)
        about = folder1.About(
            format="egviz work",
            version=1,
            name=work.name,
            summary=summary_of(workspace),
            opening=work.opening,
        )
        _replace(folder / WORKSPACE, content)
        _replace(folder / ABOUT, about.model_dump_json().encode())
        for path in (path for path in folder.iterdir() if path.name not in wanted):
            with suppress(PermissionError):  # Windows keeps a file that is open; the next save removes it
                path.unlink()

    def forget(self, token: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder / token)

    def progress(self) -> folder1.Progress:
        try:
            return folder1.Progress.model_validate_json((self.folder / PROGRESS).read_bytes())
        except (OSError, ValidationError):
            return folder1.Progress(format="egviz progress", version=1, done=(), place=None)

    def write_progress(self, progress: folder1.Progress) -> None:
        _replace(self._made(self.folder) / PROGRESS, progress.model_dump_json().encode())

    def _made(self, folder: Path) -> Path:
        try:
            for each in self.root, self.folder, folder:
                each.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            why = f"the data folder cannot be written ({error.strerror}); EGVIZ_DATA_DIR chooses another"
            raise OSError(error.errno, why) from None
        return folder


def beside(folder: Path, sha256: str) -> bytes | None:
    try:
        return (folder / sha256).read_bytes()
    except OSError:
        return None


def _replace(path: Path, content: bytes) -> None:
    """The new file is readable only by its owner."""
    # On Windows, tempfile would try names for hours in a folder that it may not write.
    part = path.with_name(f"{secrets.token_hex(8)}.part")
    try:
        with open(part, "xb", opener=partial(os.open, mode=0o600)) as output:
            output.write(content)
            output.flush()
            os.fsync(output.fileno())
        # Windows refuses while another tab, or a virus scanner, is reading either file.
        for pause in _PAUSES:
            with suppress(PermissionError):
                part.replace(path)
                return
            time.sleep(pause)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
