"""Settings that are checked when they are made, and declared once for every interface."""

from collections.abc import Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from egviz.errors import EgvizError


class Option(NamedTuple):
    """What an interface needs to offer a field. `kind` is its type, or `Literal` if it has `labels`."""

    name: str
    kind: Any
    default: Any
    title: str
    help: str
    bounds: Mapping[str, float]
    labels: Mapping[Any, str] = {}
    variables: bool = False
    prior_sizes: Sequence[float] = ()
    needs: str = ""
    in_app: bool = True


def option(default: Any, title: str, help: str, **more: Any) -> Any:
    """Declare a field of `Settings` or `Options`. The command line and the app make their controls from it.

    :param default: The value when none is given.
    :param title: Its label in the app.
    :param help: A sentence on what it does.
    :param more: The bounds `ge`, `gt`, `le` and `lt`; `labels` for its choices; `variables=True` if it names
        variables; `prior_sizes` to try if it is the prior's size; `in_app=False` to leave it out of the app.

    >>> class Steps(egviz.SearchOptions):
    ...     steps: int = egviz.option(100, "Steps", "How far to walk.", ge=1)
    """
    hints = {name: more.pop(name) for name in Option._field_defaults if name in more}
    for name in more.keys() - {"ge", "gt", "le", "lt"}:
        raise EgvizError(f"An option has no {name}. Its bounds are ge, gt, le and lt.")
    field = Field(default=default, title=title, description=help, **more)
    field.metadata.append(_Hints(hints))
    return field


class _Hints(NamedTuple):
    values: dict[str, Any]


class Checked(BaseModel):
    """Frozen values that refuse a bad one with an EgvizError: the base of every `Settings` class.

    :param values: A value for any of the fields that the subclass declares with `option`.

    >>> egviz.BDeu.Settings(ess=2).changed(ess=4).ess
    4.0
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), EgvizError):
                raise cause from None
            name = first["loc"][0]
            if first["type"] == "extra_forbidden":
                raise EgvizError(f"There is no setting named {name}.") from None
            rule = first["msg"].replace("Input", "it", 1)
            raise EgvizError(f"{name} cannot be {first['input']!r}: {rule}.") from None

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Option]:
        return {name: _option(name, field) for name, field in cls.model_fields.items()}

    def given(self) -> dict[str, Any]:
        """The values that were set, as opposed to left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def changed(self, **values: Any) -> Self:
        return type(self)(**self.given() | values)


def _option(name: str, field: FieldInfo) -> Option:
    kind: Any = field.annotation
    if get_origin(kind) in (Union, UnionType):
        kind = next(part for part in get_args(kind) if part is not NoneType)
    hints = next((m.values for m in field.metadata if isinstance(m, _Hints)), {})
    if get_origin(kind) is Literal:
        hints = {"labels": {value: str(value) for value in get_args(kind)}} | hints
    bounds = {b: getattr(m, b) for m in field.metadata for b in ("ge", "gt", "le", "lt") if hasattr(m, b)}
    title = field.title or name.replace("_", " ").capitalize()
    kind = Literal if "labels" in hints else get_origin(kind) or kind
    return Option(name, kind, field.default, title, field.description or "", bounds, **hints)
