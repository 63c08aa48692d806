"""Writes docs/reference.md from the docstrings and the declared options: `python -m docs.reference`."""

import ast
import inspect
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import egviz
from egviz.checked import Option
from egviz.families.family import SETTINGS, every_method, every_option

PAGE = Path(__file__).with_suffix(".md")
SECTIONS = {
    "graphs": "Graphs and moves",
    "data": "Data",
    "formats": "Files",
    "scores": "Scores",
    "searches": "The parts of a search",
    "families.loglinear": "Log-linear models",
    "families.gaussian": "Gaussian graphs",
    "families.regression": "Regression",
    "families": "Families and searching",
    "plots": "Pictures",
    "explorer": "A page without Python",
    "notebook": "Notebooks",
    "teaching": "The model space",
    "": "Errors and options",
}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_STUB = ast.parse(Path(egviz.__file__).with_suffix(".pyi").read_bytes()).body
HOMES = {
    alias.name: node.module or ""
    for node in _STUB
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
}


def docstring(name: str) -> str:
    """Its own, never an inherited one. A constant's is the string that follows its assignment."""
    if callable(value := getattr(egviz, name)):
        return inspect.cleandoc(value.__doc__ or "")
    sources = (path.read_text("utf-8") for path in Path(egviz.__file__).parent.rglob("*.py"))
    for text in (text for text in sources if re.search(rf"(?m)^{name}\b", text)):
        for node, after in pairwise(ast.parse(text).body):
            if re.match(rf"{name}\b", ast.unparse(node)) and isinstance(after, ast.Expr):
                return inspect.cleandoc(ast.literal_eval(after.value))
    return ""


def parameters(value: Any) -> list[inspect.Parameter]:
    """What a caller passes. Options that are declared with their help have a table of their own."""
    kind = value if isinstance(value, type) else type(None)
    if not callable(value) or issubclass(kind, Exception | egviz.SearchRecord):
        return []
    if issubclass(kind, egviz.Checked):
        fields = (item for item in kind.model_fields.items() if not item[1].description)
        by_name = inspect.Parameter.KEYWORD_ONLY
        return [inspect.Parameter(name, by_name, default=field.default) for name, field in fields]
    found = inspect.signature(value).parameters.values()
    return [each for each in found if each.name != "self" and not each.name.startswith("_")]


def _call(name: str, value: Any) -> str:
    """The signature without its types, and with no default that has no literal."""

    def plain(each: inspect.Parameter) -> inspect.Parameter:
        literal = each.default is each.empty or isinstance(each.default, str | int | float | tuple | None)
        return each.replace(annotation=each.empty, default=each.default if literal else ...)

    return name + str(inspect.Signature(list(map(plain, parameters(value))))).replace("Ellipsis", "...")


def _markdown(text: str) -> str:
    prose, prompt, example = text.partition(">>>")
    prose = re.sub(r"(?m)^:param (.+?):", lambda m: f"- `{m[1].replace(', ', '`, `')}`:", prose).strip()
    return f"{prose}\n\n```python\n{prompt}{example}\n\n```" if prompt else prose


def _members(kind: type) -> Iterator[tuple[str, str]]:
    """Each public method or property, with the first paragraph of its docstring."""
    for name, member in list(vars(kind).items()):
        member = getattr(member, "__func__", member)
        attribute = isinstance(member, property | cached_property)
        if not name.startswith("_") and (attribute or inspect.isfunction(member)):
            first = " ".join(inspect.cleandoc(member.__doc__ or "").split("\n\n")[0].split())
            yield name if attribute else _call(name, getattr(kind, name)), first.replace("|", "\\|")


def _option_rows(options: Mapping[str, Option], takers: Mapping[str, Any] | None = None) -> Iterator[str]:
    yield "| Name | Default | Values | Meaning |\n|---|---|---|---|"
    for name, each in options.items():
        bounds = [f"{_BOUNDS[side]} {bound:g}" for side, bound in each.bounds.items()]
        values = ", ".join([*bounds, *(f"`{choice}`" for choice in each.labels)])
        own = [key for key, declared in (takers or {}).items() if name in declared]
        only = f" For {', '.join(f'`{key}`' for key in own)}." if 0 < len(own) < len(takers or {}) else ""
        needs = f" Needs {each.needs}." if each.needs else ""
        yield f"| `{name}` | `{each.default!r}` | {values} | {each.help}{only}{needs} |"


def _entry(name: str) -> Iterator[str]:
    value = getattr(egviz, name)
    yield f"### {name}"
    if parameters(value):
        yield f"`{_call(name, value)}`"
    yield _markdown(docstring(name))
    members = dict(_members(value)) if isinstance(value, type) else {}
    if rows := [f"| `{call}` | {text} |" for call, text in members.items() if text]:
        yield "\n".join(["| Member | Gives |\n|---|---|", *rows])
    if rest := [f"`{call}`" for call, text in members.items() if not text]:
        yield f"It also has {', '.join(rest)}."


def page() -> str:
    families = {key: each.Settings.declared() for key, each in (egviz.FAMILIES | egviz.SCORES).items()}
    methods: dict[str, set[str]] = {}
    for method in every_method():
        methods.setdefault(method.key, set()).update(method.Options.declared())
    homes = {name: next(key for key in SECTIONS if HOMES[name].startswith(key)) for name in egviz.__all__}
    parts = [
        "# API reference",
        "Every public name of `egviz`. `python -m docs.reference` makes this page from the source. "
        "[The Python API](api.md) is the place to start.",
        "## Settings",
        "These define the models and their prior. Each is a keyword of `search`, a flag and a control. "
        "Essential graphs and regressions also take those of their score, `bdeu` or `wishart`.",
        "\n".join(_option_rows(SETTINGS, families)),
        "## Search options",
        "A family may have other defaults; `result.options` holds the values used.",
        "\n".join(_option_rows(every_option(), methods)),
    ]
    for key, title in SECTIONS.items():
        names = sorted((name for name in homes if homes[name] == key), key=str.lower)
        parts += [f"## {title}", " · ".join(f"`{name}`" for name in names)]
        parts += [part for name in names for part in _entry(name)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
