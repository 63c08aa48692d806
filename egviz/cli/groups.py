"""Options that several commands share, declared once as a dataclass."""

import csv
import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as parameters of the command itself.

    The dataclass's `heading` stands above them in the help.
    """
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [p for name, p in own.items() if name not in groups]
    for name, fields in members.items():
        for parameter in fields.values():
            parameter.annotation.__metadata__[0].rich_help_panel = groups[name].heading
            parameters.append(parameter)

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        built = {name: groups[name](**{key: values.pop(key) for key in members[name]}) for name in groups}
        command(**values, **built)

    spread.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
    )
    spread.__annotations__ = {p.name: p.annotation for p in parameters}
    return spread


def listed(values: Iterable[str] | None) -> list[str]:
    """The items of a repeatable option, each of which may be a list: `a,b` or `"a, b",c`."""
    rows = csv.reader((" ".join(value.split()) for value in values or ()), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]
