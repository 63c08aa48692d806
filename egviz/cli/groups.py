"""Options that several commands share: dataclasses, and flags made from the library's declarations."""

import csv
import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from egviz.errors import EgvizError

if TYPE_CHECKING:
    from egviz.checked import Option

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_BEST = "best"  # how a choice of True is written


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as parameters of the command itself.

    The dataclass's `heading` stands above them in the help. If it has `declared` options, they become flags
    too, and the values given for them are its `chosen`.
    """
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    fields = {
        n: [p for p in inspect.signature(g).parameters.values() if p.name != "chosen"]
        for n, g in groups.items()
    }
    declared = {name: group.declared() for name, group in groups.items() if hasattr(group, "declared")}
    parameters = {name: p.replace(kind=_KEYWORD) for name, p in own.items() if name not in groups}
    for name, group in groups.items():
        for parameter in (*map(_flag, declared.get(name, ())), *fields[name]):
            if parameter.name in parameters:
                raise EgvizError(f"The command already has an option {flag(parameter.name)}.")
            parameter.annotation.__metadata__[0].rich_help_panel = group.heading
            parameters[parameter.name] = parameter.replace(kind=_KEYWORD)

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        for name, group in groups.items():
            built = {p.name: values.pop(p.name) for p in fields[name]}
            if name in declared:
                given = ((each, values.pop(each.name)) for each in declared[name])
                built["chosen"] = {
                    each.name: _value(each, value) for each, value in given if value is not None
                }
            values[name] = group(**built)
        command(**values)

    spread.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    spread.__annotations__ = {name: p.annotation for name, p in parameters.items()}
    return spread


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _flag(option: "Option") -> inspect.Parameter:
    kind: Any = (
        option.kind if option.kind in (bool, int, float) else list[str] if option.kind is tuple else str
    )
    if option.labels:
        kind = Literal[tuple(_BEST if v is True else str(v) for v in option.labels if v is not False)]
    name = flag(option.name) + (f"/--no{flag(option.name)[1:]}" if kind is bool else "")
    default = False if option.default in (None, ()) else str(option.default)
    metavar = "NAMES" if option.kind is tuple else None
    info = typer.Option(name, help=option.help or option.title, show_default=default, metavar=metavar)
    return inspect.Parameter(option.name, _KEYWORD, default=None, annotation=Annotated[kind | None, info])


def _value(option: "Option", given: Any) -> Any:
    if option.labels:
        return next(v for v in option.labels if given == (_BEST if v is True else str(v)))
    return listed(given) if option.kind is tuple else given


def listed(values: Iterable[str] | None) -> list[str]:
    """The items of a repeatable option, each of which may be a list: `a,b` or `"a, b",c`."""
    rows = csv.reader((" ".join(value.split()) for value in values or ()), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]
