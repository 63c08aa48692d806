"""Changing how data is read, one decision at a time."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from egviz.data.covariance import Data
from egviz.data.reading import ColumnReading, Role, Scale
from egviz.errors import EgvizError
from egviz.formats.tables.choices import PER_COLUMN, Binning, Choices
from egviz.formats.tables.sheet import tidy
from egviz.workspace.matching import letters

LAYOUT_CHOICES = ("sheet", "header", "delimiter", "encoding", "transposed", "plain", "sample_size", "seed")
"""The choices that decide which cells a file has, as against what they mean."""


def with_role(choices: Choices, name: str, role: Role) -> Choices:
    columns = choices.columns and tuple(dict.fromkeys([*choices.columns, name]))
    return choices.changed(roles=choices.roles | {name: role}, columns=columns)


def with_name(choices: Choices, name: str, new_name: str) -> Choices:
    """An empty name brings back the file's own."""
    heading = choices.headings.get(name, name)
    new_name = tidy(new_name) or heading
    start = re.compile(rf"^([\"'`]?){re.escape(name)}\1(?= ?[=<>!≤≥≠]| (?i:in|not in) )")
    where = [start.sub(lambda _: new_name, condition) for condition in choices.where]
    return choices.by_heading().changed(names=choices.names | {heading: new_name}, where=where)


def with_variables(choices: Choices, names: Iterable[str]) -> Choices:
    """Exactly these columns as variables, even if one was left out before."""
    wanted = dict.fromkeys(names)
    roles = {name: role for name, role in choices.roles.items() if role != "omit" or name not in wanted}
    return choices.changed(columns=tuple(wanted), roles=roles)


def with_binning(choices: Choices, name: str, binning: Binning | None) -> Choices:
    return choices.changed(bins=_without(choices.bins, name) | ({name: binning} if binning else {}))


def with_scale(choices: Choices, name: str, scale: Scale | None) -> Choices:
    return choices.changed(scales=_without(choices.scales, name) | ({name: scale} if scale else {}))


def with_filter(choices: Choices, lines: Iterable[str]) -> Choices:
    return choices.changed(where=tuple(filter(None, map(tidy, lines))))


def mergeable_levels(choices: Choices, column: ColumnReading) -> list[str]:
    merges = choices.merges.get(column.name, {})
    levels = list(dict.fromkeys(merges.get(level, level) for level in column.found))
    place = {level: k for k, level in enumerate(column.levels if column.role == "ordered" else ())}
    return sorted(levels, key=lambda level: place.get(level, len(place)))


def with_merge(choices: Choices, column: ColumnReading, levels: Sequence[str], new_name: str) -> Choices:
    """Give one name to levels as they now stand, which may themselves come from merging."""
    if not levels:
        raise EgvizError("Choose the levels to merge or rename.")
    name, new_name = column.name, tidy(new_name) or " or ".join(levels)
    if column.role == "ordered":
        # New names may not show the order, as the old ones did.
        order = {name: tuple(mergeable_levels(choices, column))}
        choices = with_role(choices, name, "ordered").changed(levels=order | choices.levels)
    before = choices.merges.get(name, {})
    merges = before | {level: new_name for level in column.found if before.get(level, level) in levels}
    declared = dict(choices.levels)
    if name in declared:
        declared[name] = tuple(dict.fromkeys(new_name if x in levels else x for x in declared[name]))
    return choices.changed(merges=choices.merges | {name: merges}, levels=declared)


def with_levels(choices: Choices, name: str, levels: Iterable[str]) -> Choices:
    return choices.changed(levels=choices.levels | {name: tuple(filter(None, map(tidy, levels)))})


def with_missing_in(choices: Choices, name: str, cells: Iterable[str]) -> Choices:
    own = tuple(filter(None, map(tidy, cells)))
    return choices.changed(missing_in=_without(choices.missing_in, name) | ({name: own} if own else {}))


def with_missing_level(choices: Choices, name: str, kept: bool) -> Choices:
    others = tuple(other for other in choices.missing_as_level if other != name)
    return choices.changed(missing_as_level=(*others, name) if kept else others)


def with_layout(choices: Choices, **changes: Any) -> Choices:
    """Another sheet, header or delimiter gives other columns, so what was said of the old ones lapses."""
    lapsed = {*PER_COLUMN, "names", "columns", "missing_as_level", "where"}
    return Choices(**{name: value for name, value in choices if name not in lapsed} | changes)


def as_found(choices: Choices, name: str) -> Choices:
    """Forget all that was decided about one column, except its name."""
    cleared = {field: _without(getattr(choices, field), name) for field in PER_COLUMN}
    return with_missing_level(choices.changed(**cleared), name, False)


def for_columns(choices: Choices, kept: Mapping[str, str]) -> Choices:
    """With only what was decided about these headings, as they are now spelled. A filter stays as it is."""
    fields: dict[str, Any] = {
        field: {kept[name]: value for name, value in getattr(choices, field).items() if name in kept}
        for field in (*PER_COLUMN, "names")
    }
    columns = tuple(kept[name] for name in choices.columns or () if name in kept)
    levelled = tuple(kept[name] for name in choices.missing_as_level if name in kept)
    return choices.changed(columns=columns or None, missing_as_level=levelled, **fields)


def carried(
    choices: Choices, columns: Sequence[str], read: Callable[[Choices], Data]
) -> tuple[Choices, Data]:
    """Those made of an earlier copy of a file, as far as they can `read` the one with these `columns`."""
    choices = choices.by_heading()
    spelled = {letters(name): name for name in columns} | {name: name for name in columns}
    mentioned = (*choices.named, *choices.names)
    present = {old: new for old in mentioned if (new := spelled.get(old) or spelled.get(letters(old)))}
    whole = for_columns(choices, present)
    with suppress(EgvizError):
        return whole, read(whole)
    unfiltered, kept, data = choices.changed(where=()), dict[str, str](), None
    found = for_columns(unfiltered, kept).changed(columns=whole.columns)
    # A role may be what makes the file readable at all.
    for old in dict.fromkeys([*choices.roles, *choices.changed(columns=None).named, *choices.names]):
        if old in present:
            with suppress(EgvizError):
                more = for_columns(unfiltered, kept | {old: present[old]}).changed(columns=whole.columns)
                data, found, kept[old] = read(more), more, present[old]
    for condition in choices.where:
        with suppress(EgvizError):
            filtered = found.changed(where=(*found.where, condition))
            data, found = read(filtered), filtered
    return found, data or read(found)


def _without(mapping: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {other: value for other, value in mapping.items() if other != name}
