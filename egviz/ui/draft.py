"""The data that the page is about: the workspace's, or a file that cannot be used until a choice is made."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.errors import EgvizError, NotATable
from egviz.formats.samples import SAMPLES
from egviz.formats.tables import parsing
from egviz.formats.tables.choices import Choices
from egviz.formats.tables.coding import code_table
from egviz.formats.tables.columns import decimal_of
from egviz.formats.tables.sheet import Sheet
from egviz.ui.navigation import DRAFT
from egviz.ui.session import bound, session, update
from egviz.workspace.dataset import Bundled, Dataset, Simulation, Source, Upload, load
from egviz.workspace.opening import kind_of, open_file
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data
from egviz.workspace.uploading import layout_of, read_upload

Revision = Callable[[Choices], Choices]


@dataclass(frozen=True)
class Draft:
    """A refused file. It lapses once the workspace's data is no longer the one it was `meant_to_replace`."""

    source: Upload
    choices: Choices
    problem: str
    meant_to_replace: Dataset | None


def subject() -> Draft | Dataset | None:
    mine = session()
    draft: Draft | None = mine.kept.get(DRAFT)
    if draft and draft.meant_to_replace is mine.workspace.dataset:
        return draft
    discard()
    return mine.workspace.dataset


def discard() -> None:
    session().kept.pop(DRAFT, None)


def contents(source: Source, choices: Choices) -> parsing.Source:
    """The cells, parsed once however many roles are then changed."""

    def parse() -> parsing.Source:
        match source:
            case Upload(filename, content):
                return parsing.parse_source(content, filename, choices)
            case Bundled(key):
                return SAMPLES[key].contents(choices)
            case Simulation():
                return load(source).data

    def attempt() -> parsing.Source | EgvizError:
        """A refusal can take as long as a reading."""
        try:
            return parse()
        except EgvizError as error:
            return error.with_traceback(None)

    found = session().memo("data-contents", (source, layout_of(choices)), attempt)
    if isinstance(found, EgvizError):
        raise found.with_traceback(None)
    return found


def column_alone(name: str, frequency: str | None) -> Table | None:
    """One column as a table of its own, to show what it holds while it is not in use."""
    with suppress(EgvizError):
        if (current := subject()) and not isinstance(
            found := contents(current.source, current.choices), Covariance
        ):
            headings = current.choices.headings
            names = tuple(headings.get(x, x) for x in dict.fromkeys([name, frequency or name]))
            if isinstance(found, Table):
                return found.select(names[:1]).renamed(current.choices.names)
            sheet = replace(found, names=names, cells=tuple(found.cells[found.names.index(x)] for x in names))
            roles = dict.fromkeys(names[1:], "frequency")
            same: dict[str, Any] = {
                "decimal": current.choices.decimal,
                "missing_values": current.choices.missing_values,
                "missing_codes": "missing" if current.choices.missing_codes == "missing" else "real",
                "names": {names[0]: name},
            }
            same["missing_in"] = {name: current.choices.missing_in.get(names[0], ())}
            return code_table(sheet, Choices(infer_order=False).changed(columns=[name], roles=roles, **same))
    return None


def decimal_mark() -> str:
    """That of the file, for numbers that the user types."""
    if (current := subject()) and isinstance(found := contents(current.source, current.choices), Sheet):
        return decimal_of(found, current.choices) or ("," if found.delimiter == ";" else ".")
    return "."


def _loaded(source: Source, choices: Choices) -> Dataset:
    if isinstance(source, Upload):
        return Dataset(source, choices, parsing.apply_choices(contents(source, choices), choices))
    return load(source, choices)


def offer(now: Workspace, upload: Upload, choices: Choices | None = None) -> Workspace:
    """Use a file. One that is refused leaves the work as it is, and waits on this page to be corrected."""
    try:
        if choices is None:
            dataset, session().news = read_upload(now, upload, contents)
        else:
            dataset = _loaded(upload, choices)
    except NotATable:
        if kind_of(upload.content) not in ("graph", "knowledge"):
            raise
        after, _, reading, _ = open_file(now, upload.filename, upload.content)
        session().news = f"Opened {upload.filename}. {reading}"
        return after
    except EgvizError as error:
        session().kept[DRAFT] = Draft(upload, choices or Choices(), str(error), now.dataset)
        raise
    discard()
    return with_data(now, dataset)


def _revised(now: Workspace, revision: Revision) -> Workspace:
    current = subject()
    if current is None:
        return now
    # The page calls columns by their new names, and the work keeps the file's.
    choices = revision(current.choices.by_name()).by_heading()
    if isinstance(current, Draft):
        return offer(now, current.source, choices)
    return with_data(now, _loaded(current.source, choices))


def revise(revision: Revision) -> None:
    update(lambda now: _revised(now, revision))


def choice(
    key: str, value: Any, change: Callable[[Choices, Any], Choices], typed: bool = False
) -> dict[str, Any]:
    """Arguments for a widget that shows one of the reading choices and changes it."""
    return bound(key, value, lambda now, picked: _revised(now, lambda old: change(old, picked)), typed)


def entered(key: str) -> Any:
    return st.session_state[key]
