"""The work that the server holds: one session for each piece, which one tab at a time may have open."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from egviz.errors import EgvizError
from egviz.ui.jobs import Jobs
from egviz.workspace.dataset import Upload
from egviz.workspace.state import Workspace
from egviz.workspace.store import Stamp, Store, Work, data_folder, summary_of

if TYPE_CHECKING:
    from egviz.teaching.course.material import Course

SAVE_SECONDS, RETRY_SECONDS = 0.5, 2.0
GRACE_SECONDS = 8.0  # a refresh comes back well within this; a closed tab does not
IDLE_SECONDS = 2 * 3600.0
MAX_IDLE_SESSIONS = 200

T = TypeVar("T")


def _token() -> str:
    return secrets.token_hex(12)


class Browser:
    """What all the tabs of one browser share. Nothing but its secret leads to it."""

    def __init__(self, store: Store) -> None:
        self.store, self.sessions = store, list[Session]()
        self.progress = self.saved_progress = store.progress()


@dataclass(eq=False)
class Session:
    """`kept` is the tab's own: what its pages remember. `holder` names that tab.

    `notice` is the last refusal, until something succeeds, and `news` is told once. `opening` stands for the
    files that the work began from, and `problem` says why it is not saved.
    """

    workspace: Workspace
    browser: Browser
    opening: str = ""
    name: str = ""
    token: str = field(default_factory=_token)
    jobs: Jobs = field(default_factory=Jobs)
    kept: dict[str, Any] = field(default_factory=dict)
    notice: str = ""
    news: str = ""
    problem: str = ""
    lock: threading.RLock = field(default_factory=threading.RLock)
    holder: str = ""
    tabs: int = 0
    left_at: float = field(default_factory=time.monotonic)
    changed: float = 0.0
    """When it last changed, by the calendar. Until it has, there is nothing to keep."""
    stamp: Stamp | None = None
    _saved: tuple[Workspace, str] | None = None
    _retry_at: float = 0.0
    _saving: threading.Lock = field(default_factory=threading.Lock)
    _memos: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    def update(self, change: Callable[[Workspace], Workspace]) -> bool:
        """Make a change, and say whether it was made. A refused one only leaves a notice."""
        with self.lock:
            before = self.workspace
            try:
                self.workspace, self.notice = change(before), ""
            except EgvizError as error:
                self.notice = str(error)
            if _differ(before, self.workspace):
                self.changed = time.time()
            return not self.notice

    def rename(self, name: str) -> None:
        self.name, self.changed = name.strip(), time.time()

    @property
    def projector(self) -> bool:
        return bool(self.kept.get("widgets", {}).get("projector"))

    @property
    def work(self) -> Work:
        return Work(self.token, self.name, summary_of(self.workspace), self.opening, self.changed)

    @property
    def unsaved(self) -> bool:
        if self.browser.progress is not self.browser.saved_progress:
            return True
        return self._behind

    @property
    def _behind(self) -> bool:
        if self._saved is None:
            return bool(self.changed)
        return self._saved[1] != self.name or _differ(self._saved[0], self.workspace)

    def save(self) -> None:
        with self._saving:
            browser, store = self.browser, self.browser.store
            try:
                if self._behind:
                    self._write(store)
                if (progress := browser.progress) is not browser.saved_progress:
                    store.write_progress(progress)
                    browser.saved_progress = progress
                self.problem = ""
            except Exception as error:  # whatever went wrong, the page must say that the work is not safe
                self.problem = (error.strerror if isinstance(error, OSError) else None) or str(error)
                self._retry_at = time.monotonic() + RETRY_SECONDS

    def _write(self, store: Store) -> None:
        # Another server has carried this work on, so there are now two.
        if store.stamp(self.token) not in (self.stamp, None):
            self.token = _token()
        workspace, work = self.workspace, self.work
        try:
            store.write(work, workspace)
        finally:
            self.stamp = store.stamp(self.token)
        self._saved = workspace, work.name

    def forget(self) -> None:
        """If a tab still has it open, its next change saves it again."""
        with self._saving:
            self.browser.store.forget(self.token)
            self.changed, self._saved, self.stamp = 0.0, None, None

    def memo(self, name: str, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, remembered under `name` for as long as `key` stays equal."""
        entry = self._memos.get(name)
        if entry is None or entry[0] != key:
            entry = self._memos[name] = key, compute()
        return cast(T, entry[1])

    def rest(self) -> None:
        """Let go of all that can be had again."""
        self._memos.clear()
        self.jobs.stop_all()


def _differ(a: Workspace, b: Workspace) -> bool:
    """A selection or a preview is no work."""
    return (
        a.history is not b.history
        or a.layouts is not b.layouts
        or a.searches is not b.searches
        or a.questions is not b.questions
    )


class Sessions:
    """Every browser's work. A `room` is a server that others reach, and keeps no data on its disk."""

    def __init__(self, root: Path | None = None, room: bool = False) -> None:
        self.root, self.room = root, room
        self.opened: Workspace | None = None
        """What `egviz FILE...` has every visitor start from, in place of Figure 1."""
        self.unread: list[Upload] = []
        """A table among those files that waits for a choice."""
        self.opening = ""
        """A digest of those files."""
        self.course: Course | None = None
        self._browsers: dict[str, Browser] = {}
        self._lock = threading.RLock()

    def browser(self, secret: str) -> Browser:
        with self._lock:
            if secret not in self._browsers:
                sources = [each.source for each in self.opened.uploads] if self.opened else []
                sources += self.unread + (self.course.uploads if self.course else [])
                public = [each for each in sources if isinstance(each, Upload)] if self.room else None
                self._browsers[secret] = Browser(Store(self.root or data_folder(), secret, public))
            return self._browsers[secret]

    def recent(self, browser: Browser) -> list[Work]:
        """Latest first, with any that could not be saved."""
        found = {work.token: work for work in browser.store.recent()}
        found |= {each.token: each.work for each in list(browser.sessions) if each.changed}
        return sorted(found.values(), key=lambda work: -work.changed)

    def arrive(self, browser: Browser, token: str = "", holder: str = "") -> Session:
        """For a tab that had this work as its `holder`, or for a new one, which resumes the latest."""
        recent = self.recent(browser)
        if not self._held(browser, token) and token not in (work.token for work in recent):
            token = next((work.token for work in recent if self._resumes(work)), "")
        if not token:
            return self.begin(browser)
        try:
            return self.reopen(browser, token, holder)
        except EgvizError as error:
            session = self.begin(browser)
            session.notice = f"Your latest work is kept, but could not be opened. {error}"
            return session

    def _resumes(self, work: Work) -> bool:
        """Files that were named for this server come before work that has nothing to do with them."""
        return self.opened is None or work.opening == self.opening

    def begin(self, browser: Browser, workspace: Workspace | None = None) -> Session:
        """Other work, from a file or a link, or else from the start."""
        session = Session(workspace or self.opened or Workspace.figure_1(), browser, self.opening)
        session.changed = time.time() if workspace else 0.0
        browser.sessions.append(session)
        return session

    def reopen(self, browser: Browser, token: str, holder: str = "") -> Session:
        """The work itself or, if another tab has it open, a copy."""
        held = self._held(browser, token)
        if held and held.tabs and held.holder != holder:
            copy = self.begin(browser, held.workspace)
            copy.changed, copy.name = 0.0, held.name and f"{held.name} (copy)"
            copy.news = "This work is open in another tab, so this one has a copy." * bool(held.changed)
            return copy
        if held and (held.tabs or held.unsaved or browser.store.stamp(token) in (held.stamp, None)):
            return held
        if (work := next((work for work in browser.store.recent() if work.token == token), None)) is None:
            raise EgvizError("That work has been forgotten.")
        stamp, (workspace, notes) = browser.store.stamp(token), browser.store.read(token)
        session = Session(
            workspace, browser, work.opening, work.name, token, changed=work.changed, stamp=stamp
        )
        session._saved, session.news = (workspace, work.name), " ".join(notes)
        if notes:  # what did not come back is still in the saved work, which must not be written over
            session.token, session.changed, session._saved, session.stamp = _token(), 0.0, None, None
        with self._lock:
            browser.sessions = [*(each for each in browser.sessions if each is not held), session]
        return session

    def forget(self, browser: Browser, token: str) -> None:
        try:
            if held := self._held(browser, token):
                held.forget()
            elif token in (work.token for work in browser.store.recent()):
                browser.store.forget(token)
        except OSError as error:
            raise EgvizError(f"The work could not be removed: {error.strerror}.") from None

    def _held(self, browser: Browser, token: str) -> Session | None:
        return next((each for each in list(browser.sessions) if each.token == token), None)

    def attend(self, session: Session) -> Session:
        with self._lock:
            session.tabs += 1
            if session not in session.browser.sessions:
                session.browser.sessions.append(session)
        return session

    def leave(self, session: Session) -> None:
        with self._lock:
            session.tabs -= 1
            session.left_at = time.monotonic()

    @property
    def _all(self) -> list[Session]:
        with self._lock:
            return [session for browser in self._browsers.values() for session in browser.sessions]

    def save(self) -> None:
        for session in (each for each in self._all if each.unsaved):
            session.save()

    def close(self) -> None:
        """Stop every search, and save what each has found."""
        jobs = [job for session in self._all for job in list(session.jobs.values())]
        for job in jobs:
            job.stop()
        for job in jobs:
            job.wait(GRACE_SECONDS)
        self.save()

    def keep_house(self) -> None:
        """For a thread of its own. Each save has another, so that a large file delays nobody else's."""
        with ThreadPoolExecutor(8) as savers, suppress(RuntimeError):  # which comes as Python exits
            while True:
                time.sleep(SAVE_SECONDS)
                for each in self._all:
                    if each.unsaved and not each._saving.locked() and time.monotonic() >= each._retry_at:
                        savers.submit(each.save)
                self.sweep()

    def sweep(self, now: float | None = None) -> None:
        """Stop the jobs of closed tabs, and let go of sessions that have long been idle or are too many."""
        now = now or time.monotonic()
        with self._lock:
            idle = [each for each in self._all if not each.tabs and now - each.left_at >= GRACE_SECONDS]
            for rank, session in enumerate(sorted(idle, key=lambda session: -session.left_at)):
                due = rank >= MAX_IDLE_SESSIONS or now - session.left_at >= IDLE_SECONDS
                if due and (self.room or not session.unsaved):
                    session.browser.sessions.remove(session)
        for session in idle:
            session.rest()
