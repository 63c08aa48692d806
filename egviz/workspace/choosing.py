"""Changing how data is read, one decision at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from egviz.data.reading import ColumnReading, Role, Scale
from egviz.errors import EgvizError
from egviz.formats.tables.choices import Binning, Choices
from egviz.formats.tables.sheet import tidy
from egviz.workspace.matching import letters

_PER_COLUMN = ("roles", "scales", "bins", "merges", "levels", "missing_in")
LAYOUT_CHOICES = ("sheet", "header", "delimiter", "sample_size", "seed")
"""The choices that decide which cells a file has, as against what they mean."""


def with_role(choices: Choices, name: str, role: Role) -> Choices:
    columns = choices.columns and tuple(dict.fromkeys([*choices.columns, name]))
    return choices.changed(roles=choices.roles | {name: role}, columns=columns)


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
    lapsed = {*_PER_COLUMN, "columns", "missing_as_level", "where"}
    return Choices(**{name: value for name, value in choices if name not in lapsed} | changes)


def as_found(choices: Choices, name: str) -> Choices:
    """Forget all that was decided about one column."""
    cleared = {field: _without(getattr(choices, field), name) for field in _PER_COLUMN}
    return with_missing_level(choices.changed(**cleared), name, False)


def for_columns(choices: Choices, kept: Mapping[str, str]) -> Choices:
    """With only what was decided about these columns, under their new names. A filter stays as it is."""
    fields: dict[str, Any] = {
        field: {kept[name]: value for name, value in getattr(choices, field).items() if name in kept}
        for field in _PER_COLUMN
    }
    columns = tuple(kept[name] for name in choices.columns or () if name in kept)
    levelled = tuple(kept[name] for name in choices.missing_as_level if name in kept)
    return choices.changed(columns=columns or None, missing_as_level=levelled, **fields)


def carried(choices: Choices, columns: Sequence[str], reads: Callable[[Choices], bool]) -> Choices:
    """Those made of an earlier copy of a file, as far as the one with these `columns` `reads` under them."""
    spelled = {letters(name): name for name in columns} | {name: name for name in columns}
    present = {old: new for old in choices.named if (new := spelled.get(old) or spelled.get(letters(old)))}
    if reads(whole := for_columns(choices, present)):
        return whole
    unfiltered, kept = choices.changed(where=()), dict[str, str]()

    def holding(names: Mapping[str, str]) -> Choices:
        return for_columns(unfiltered, names).changed(columns=whole.columns)

    # A role may be what makes the file readable at all.
    for old in dict.fromkeys([*choices.roles, *choices.changed(columns=None).named]):
        if old in present and reads(holding(kept | {old: present[old]})):
            kept[old] = present[old]
    found = holding(kept)
    for condition in choices.where:
        if reads(filtered := found.changed(where=(*found.where, condition))):
            found = filtered
    return found


def _without(mapping: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {other: value for other, value in mapping.items() if other != name}
