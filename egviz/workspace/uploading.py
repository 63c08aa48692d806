"""Reading a file that the user brings, which may be a corrected copy of one in the work."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from egviz.errors import EgvizError, listing
from egviz.formats.tables import parsing
from egviz.formats.tables.choices import Choices
from egviz.workspace.choosing import LAYOUT_CHOICES, carried
from egviz.workspace.dataset import AS_FOUND, Dataset, Upload
from egviz.workspace.matching import letters
from egviz.workspace.state import Workspace
from egviz.workspace.switching import RECENT_FILES, alike

Contents = Callable[[Upload, Choices], parsing.Source]


def _parsed(upload: Upload, choices: Choices) -> parsing.Source:
    return parsing.parse_source(upload.content, upload.filename, choices)


def read_upload(now: Workspace, upload: Upload, contents: Contents = _parsed) -> tuple[Dataset, str]:
    """The data, and a sentence on the earlier choices that it keeps. `contents` may remember the cells."""
    if same := next((each for each in now.uploads if each.source == upload), None):
        return same, ""
    parsed = cache(lambda layout: contents(upload, Choices(**dict(zip(LAYOUT_CHOICES, layout, strict=True)))))
    for earlier in now.uploads[:RECENT_FILES]:
        # It may have been saved again with another delimiter, or in another format.
        plain = earlier.choices.changed(**{name: getattr(AS_FOUND, name) for name in LAYOUT_CHOICES})
        for choices in earlier.choices, plain:
            with suppress(EgvizError):
                cells = parsed(layout_of(choices))
                if alike(earlier, cells.names):
                    dataset, said = _corrected(upload, cells, choices, earlier.title)
                    return dataset, said * (earlier.choices != AS_FOUND)
    return Dataset(upload, AS_FOUND, parsing.apply_choices(parsed(layout_of(AS_FOUND)), AS_FOUND)), ""


def layout_of(choices: Choices) -> tuple[object, ...]:
    return tuple(getattr(choices, name) for name in LAYOUT_CHOICES)


def _corrected(upload: Upload, cells: parsing.Source, before: Choices, title: str) -> tuple[Dataset, str]:
    read: dict[str, Dataset] = {}

    def reads(choices: Choices) -> bool:
        with suppress(EgvizError):
            read["last"] = Dataset(upload, choices, parsing.apply_choices(cells, choices))
            return True
        return False

    choices = carried(before, cells.names, reads)
    if "last" not in read:
        read["last"] = Dataset(upload, choices, parsing.apply_choices(cells, choices))
    kept = {letters(name) for name in choices.changed(columns=None).named}
    lapsed = [name for name in before.changed(columns=None).named if letters(name) not in kept]
    lapsed += [f"the filter {condition}" for condition in before.where if condition not in choices.where]
    but = f", except those for {listing(lapsed)}" if lapsed else ""
    return read["last"], f"It is read with the choices that you made for {title}{but}."
