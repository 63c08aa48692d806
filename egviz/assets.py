"""The scripts, styles and templates that ship inside the package."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def asset(path: str) -> str:
    return files("egviz").joinpath(path).read_text("utf-8")


def rendered(path: str, filters: dict[str, Any] | None = None, /, **values: Any) -> str:
    """An HTML template filled in. Values are escaped, and a name that is not given is an error."""
    (environment := _environment()).filters.update(filters or {})
    return environment.get_template(path).render(values)


@cache
def _environment() -> "Environment":
    """It keeps the templates that it has compiled."""
    from jinja2 import Environment, FunctionLoader, StrictUndefined  # the first screen does without it

    return Environment(
        loader=FunctionLoader(asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
