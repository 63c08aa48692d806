"""Reading a file that the user brings, which may be a corrected copy of one in the work."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from egviz.data.covariance import Data
from egviz.errors import EgvizError, listing
from egviz.formats.tables import parsing
from egviz.formats.tables.choices import Choices
from egviz.workspace.choosing import LAYOUT_CHOICES, carried
from egviz.workspace.dataset import AS_FOUND, Dataset, Upload
from egviz.workspace.matching import letters
from egviz.workspace.state import Workspace
from egviz.workspace.switching import RECENT_FILES, alike

Contents = Callable[[Upload, Choices], parsing.Source]
Layout = tuple[tuple[str, object], ...]


def _parsed(upload: Upload, choices: Choices) -> parsing.Source:
    return parsing.parse_source(upload.content, upload.filename, choices)


def read_upload(now: Workspace, upload: Upload, contents: Contents = _parsed) -> tuple[Dataset, str]:
    """The data, and a sentence on the earlier choices that it keeps. `contents` may remember the cells."""
    if same := next((each for each in now.uploads if each.source == upload), None):
        return same, ""

    @cache
    def parsed(layout: Layout) -> parsing.Source | EgvizError:
        try:
            return contents(upload, AS_FOUND.changed(**dict(layout)))
        except EgvizError as error:
            return error

    usual, refusals = layout_of(AS_FOUND), dict[str, EgvizError]()

    def read(choices: Choices) -> Data:
        """Several earlier files may suggest the same choices, and one refusal is enough."""
        if isinstance(cells := parsed(layout_of(choices)), EgvizError):
            raise cells
        if (key := choices.model_dump_json()) not in refusals:
            try:
                return parsing.apply_choices(cells, choices)
            except EgvizError as error:
                refusals[key] = error
        raise refusals[key]

    # It may have been saved again with another delimiter, or in another format.
    for earlier in now.uploads[:RECENT_FILES]:
        for layout in dict.fromkeys([layout_of(earlier.choices), usual]):
            if not isinstance(cells := parsed(layout), EgvizError) and alike(earlier, cells.names):
                with suppress(EgvizError):
                    before = earlier.choices.changed(**dict(layout))
                    choices, data = carried(before, cells.names, read)
                    said = _kept(before, choices, earlier.title) * (earlier.choices != AS_FOUND)
                    return Dataset(upload, choices, data), said
    return Dataset(upload, AS_FOUND, read(AS_FOUND)), ""


def layout_of(choices: Choices) -> Layout:
    return tuple((name, getattr(choices, name)) for name in LAYOUT_CHOICES)


def _kept(before: Choices, after: Choices, title: str) -> str:
    old, new = ([*each.changed(columns=None).named, *each.names] for each in (before.by_heading(), after))
    kept = set(map(letters, new))
    lapsed = [name for name in dict.fromkeys(old) if letters(name) not in kept]
    lapsed += [f"the filter {condition}" for condition in before.where if condition not in after.where]
    but = f", except those for {listing(lapsed)}" if lapsed else ""
    return f"It is read with the choices that you made for {title}{but}."
