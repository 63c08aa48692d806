"""Reading a file that the user brings, which may be a corrected copy of one in the work."""

from collections.abc import Callable
from contextlib import suppress

from egviz.errors import EgvizError, listing
from egviz.formats.tables import parsing
from egviz.formats.tables.choices import Choices
from egviz.workspace.choosing import LAYOUT_CHOICES, carried
from egviz.workspace.dataset import AS_FOUND, Dataset, Upload
from egviz.workspace.state import Workspace
from egviz.workspace.switching import alike

Contents = Callable[[Upload, Choices], parsing.Source]


def _parsed(upload: Upload, choices: Choices) -> parsing.Source:
    return parsing.parse_source(upload.content, upload.filename, choices)


def read_upload(now: Workspace, upload: Upload, contents: Contents = _parsed) -> tuple[Dataset, str]:
    """The data, and a sentence on the earlier choices that it keeps. `contents` may remember the cells."""
    if same := next((each for each in now.uploads if each.source == upload), None):
        return same, ""
    earlier = now.uploads[0] if now.uploads and now.uploads[0].choices != AS_FOUND else None
    if earlier:
        # It may have been saved again with another delimiter, or in another format.
        plain = earlier.choices.changed(**{name: getattr(AS_FOUND, name) for name in LAYOUT_CHOICES})
        for choices in (earlier.choices, plain)[: 1 + (plain != earlier.choices)]:
            with suppress(EgvizError):
                cells = contents(upload, choices)
                if alike((*earlier.names, *earlier.left_out), cells.names):
                    return _corrected(upload, cells, choices, earlier.title)
    return Dataset(upload, AS_FOUND, parsing.apply_choices(contents(upload, AS_FOUND), AS_FOUND)), ""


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
    kept = {name.casefold() for name in choices.changed(columns=None).named}
    lapsed = [name for name in before.changed(columns=None).named if name.casefold() not in kept]
    lapsed += [f"the filter {condition}" for condition in before.where if condition not in choices.where]
    but = f", except those for {listing(lapsed)}" if lapsed else ""
    return read["last"], f"It is read with the choices that you made for {title}{but}."
