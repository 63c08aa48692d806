"""Bayesian networks in BIF, read and written."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from egviz.bits import members
from egviz.data.network import BayesianNetwork
from egviz.data.table import Floats, Table
from egviz.errors import EgvizError, listing
from egviz.formats.files import read_bytes, write_bytes
from egviz.formats.foreign import model_text
from egviz.formats.graph_file import error_at, excerpt
from egviz.graphs.essential import topological_order
from egviz.graphs.mixed import MAX_VERTICES, MixedGraph

_KEYWORDS = frozenset(
    {"default", "discrete", "network", "probability", "property", "table", "type", "variable"}
)
_SPELLED = {"<=": "le", "≤": "le", ">=": "ge", "≥": "ge", "<": "lt", ">": "gt", "+": "_plus", "–": "_to_"}
_PROPERTY = re.compile(r'property\s+egviz_(name|states)\s*=\s*"([^"]*)"\s*')


def plain_variables(names: Sequence[str]) -> list[str]:
    """Words that bnlearn, pgmpy and pyAgrum accept. To pgmpy, names that differ only in case are one."""
    return _plain(names, r"[A-Za-z_][A-Za-z0-9_]*", "", "v", fold=True)


def plain_states(states: Sequence[str]) -> list[str]:
    return _plain(states, r"[A-Za-z_][A-Za-z0-9_.-]*|-?[0-9]{1,9}", ".-", "s", fold=False)


def _plain(names: Sequence[str], pattern: str, marks: str, prefix: str, fold: bool) -> list[str]:
    def is_plain(word: str) -> bool:
        return bool(re.fullmatch(pattern, word)) and word not in _KEYWORDS

    def key(word: str) -> str:
        return word.lower() if fold else word

    owners = {key(name): name for name in reversed(names) if is_plain(name)}
    words = []
    for k, name in enumerate(names, 1):
        word = name if is_plain(name) else _in_ascii(name, marks) or f"{prefix}{k}"
        if not is_plain(word):
            word = f"{prefix}_{word}"
        while owners.setdefault(key(word), name) != name:
            word += f"_{k}"
        words.append(word)
    return words


def _in_ascii(name: str, marks: str) -> str:
    spelled = re.sub("|".join(map(re.escape, _SPELLED)), lambda match: _SPELLED[match[0]], name)
    letters = unicodedata.normalize("NFKD", spelled).encode("ascii", "ignore").decode()
    return re.sub(f"[^A-Za-z0-9{marks}]+", "_", letters).strip("_")


def name_property(kind: str, names: Iterable[str]) -> str:
    """The line that keeps a variable's `name` or its `states`, percent-encoded."""
    encoded = ",".join(quote(name, safe="") for name in names)
    return f'property egviz_{kind} = "{encoded}" ;'


def original_names(
    name: str, states: tuple[str, ...], statements: Iterable[str]
) -> tuple[str, tuple[str, ...]]:
    """A variable's name and states as they were before they were made plain."""
    for match in filter(None, map(_PROPERTY.fullmatch, statements)):
        kept = tuple(map(unquote, match[2].split(",")))
        if match[1] == "name":
            name = kept[0]
        elif len(kept) == len(set(kept)) == len(states):
            states = kept
    return name, states


MAX_PROBABILITIES = 10_000_000
MAX_PARENTS = 30
ROUNDING = 0.02
"""How far from 1 a distribution may sum: published tables are rounded to as few as two places."""

_QUOTED = r'"[^"\n]*+"'
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_START = re.compile(
    rf"(?:\s++|{_COMMENT})*+(?:network[^{{}}>;]{{0,200}}\{{|variable\b[^{{}}]{{1,200}}\{{\s*type\b)",
    re.DOTALL,
)
_BLOCK = re.compile(
    rf"""(network|variable|probability)\b((?:{_QUOTED}|[^{{}}])*+)
         \{{((?:{_QUOTED}|[^{{}}]|\{{[^{{}}]*+\}})*+)\}}[\s;]*""",
    re.VERBOSE,
)
_STATEMENT = re.compile(rf"(?=[^\s;])(?:{_QUOTED}|[^;])++")
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*\{(.*)\}\s*", re.DOTALL)


class _Block(NamedTuple):
    heading: str
    start: int
    statements: list[tuple[int, str]]


def read_bif(path: str | Path) -> BayesianNetwork:
    """The network in the BIF file at `path`, which may be gzipped.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     egviz.write_bif(egviz.SAMPLES["asia"].network(), f"{folder}/asia.bif")
    ...     egviz.read_bif(f"{folder}/asia.bif").tables[0].tolist()
    [0.01, 0.99]
    """
    return parse_bif(model_text(read_bytes(path)))


def is_bif(text: str) -> bool:
    return bool(_START.match(text)) and "variable" in text


def parse_bif(text: str) -> BayesianNetwork:
    """The network that BIF text describes. Each distribution is scaled to sum to exactly 1."""
    return _Reader(text).network()


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = re.sub(
            f"({_QUOTED})|{_COMMENT}", lambda m: m[1] or " " + "\n" * m[0].count("\n"), text, flags=re.DOTALL
        )
        self._states: dict[str, dict[str, int]] = {}
        self._properties: dict[str, list[str]] = {}
        self._parents: dict[str, list[str]] = {}
        self._tables: dict[str, Floats] = {}
        self._probabilities = 0

    def network(self) -> BayesianNetwork:
        blocks = list(self._blocks())
        for kind, block in blocks:
            if kind == "variable":
                self._variable(block)
        for kind, block in blocks:
            if kind == "probability":
                self._probability(block)
        if not self._states:
            raise EgvizError("The BIF file declares no variable.")
        if missing := [name for name in self._states if name not in self._tables]:
            raise EgvizError(f"The BIF file has no probabilities for {listing(missing)}; is it cut short?")
        dag = MixedGraph.build(self._states, [(p, v) for v, ps in self._parents.items() for p in ps])
        topological_order(dag)  # Refuses a cycle, by name.
        tables = []
        for name in dag.nodes:
            axes = np.argsort([*map(dag.index, self._parents[name]), len(dag.nodes)])
            tables.append(np.ascontiguousarray(self._tables[name].transpose(axes)))
        named = {v: original_names(v, tuple(self._states[v]), self._properties[v]) for v in dag.nodes}
        dag = dag.renamed({v: name for v, (name, _) in named.items()})
        return BayesianNetwork(dag, tuple(levels for _, levels in named.values()), tuple(tables))

    def _blocks(self) -> Iterator[tuple[str, _Block]]:
        text = self._text
        at, count = len(text) - len(text.lstrip()), 0
        while at < len(text):
            match = _BLOCK.match(text, at)
            if match is None:
                found = excerpt(text[at : at + 100])
                raise self._error(at, f"expected a whole variable or probability block but found {found}")
            count += 1
            if count > 2 * MAX_VERTICES + 1:
                raise self._error(at, f"the network passes the limit of {MAX_VERTICES:,} vertices")
            statements = [(m.start(), m[0]) for m in _STATEMENT.finditer(text, *match.span(3))]
            yield match[1], _Block(match[2].strip(), at, statements)
            at = match.end()

    def _variable(self, block: _Block) -> None:
        name = block.heading.strip('"')
        if name in self._states:
            raise self._error(block.start, f"{excerpt(name)} is declared twice")
        types = [match for _, statement in block.statements if (match := _TYPE.fullmatch(statement))]
        if len(types) != 1:
            raise self._error(
                block.start, f"{excerpt(name)} needs one line 'type discrete [ 2 ] {{ a, b }};'"
            )
        count = int(types[0][1])
        states = _words(types[0][2], count)
        if not len(states) == len(set(states)) == count > 0:
            problem = f"{excerpt(name)} should have {count} different states but lists {excerpt(types[0][2])}"
            raise self._error(block.start, problem)
        self._states[name] = {state: k for k, state in enumerate(states)}
        self._properties[name] = [statement for _, statement in block.statements]

    def _probability(self, block: _Block) -> None:
        child, *parents = self._family(block)
        shape = [len(self._states[name]) for name in (*parents, child)]
        if len(parents) > MAX_PARENTS:
            raise self._error(block.start, f"{child} passes the limit of {MAX_PARENTS} parents")
        self._probabilities += math.prod(shape)
        if self._probabilities > MAX_PROBABILITIES:
            raise self._error(
                block.start, f"the tables pass the limit of {MAX_PROBABILITIES:,} probabilities"
            )
        table, default = np.full(shape, np.nan), None
        for at, statement in block.statements:
            if statement.startswith("("):
                given, _, numbers = statement[1:].rpartition(")")
                row = self._row(at, parents, given)
                if not math.isnan(table[(*row, 0)]):
                    raise self._error(at, f"{child} has a second row for {excerpt(given)}")
                table[row] = self._numbers(at, numbers, shape[-1])
            elif statement.startswith("table"):
                # A whole table lists the child's states slowest.
                values = self._numbers(at, statement.removeprefix("table"), table.size)
                table[...] = np.moveaxis(np.reshape(values, (shape[-1], *shape[:-1])), 0, -1)
            elif statement.startswith("default"):
                default = self._numbers(at, statement.removeprefix("default"), shape[-1])
            elif not statement.startswith("property"):
                raise self._error(at, f"expected a row of probabilities but found {excerpt(statement)}")
        if default is not None:
            table[np.isnan(table[..., 0])] = default
        totals = table.sum(axis=-1)
        for row in np.argwhere(~(abs(totals - 1) <= ROUNDING))[:1]:
            total = totals[tuple(row)]
            given = ", ".join(f"{p} = {list(self._states[p])[k]}" for p, k in zip(parents, row, strict=True))
            fault = "are missing" if math.isnan(total) else f"sum to {total:.4g}, not 1"
            raise self._error(
                block.start, f"the probabilities of {child}{given and ' given '}{given} {fault}"
            )
        self._parents[child], self._tables[child] = parents, table / totals[..., None]

    def _family(self, block: _Block) -> list[str]:
        """The child and then its parents, from `( X | P, Q )` or the older `( X P Q )`."""
        inside = block.heading.removeprefix("(").removesuffix(")").strip()
        names = [name.strip().strip('"') for name in re.split("[|,]", inside)]
        if not all(name in self._states for name in names):
            names = [word for name in re.split("[|,]", inside) for word in _words(name.strip(), 0)]
        if unknown := [excerpt(name) for name in names or [""] if name not in self._states]:
            raise self._error(block.start, f"no variable named {listing(unknown)} is declared")
        if names[0] in self._tables or len(set(names)) < len(names):
            raise self._error(block.start, f"{excerpt(inside)} repeats a variable or its probabilities")
        return names

    def _row(self, at: int, parents: list[str], given: str) -> tuple[int, ...]:
        states = _words(given, len(parents))
        try:
            return tuple([self._states[p][state] for p, state in zip(parents, states, strict=True)])
        except (KeyError, ValueError):
            wanted = listing(parents) or "no parents"
            raise self._error(at, f"{excerpt(given)} does not give one state each of {wanted}") from None

    def _numbers(self, at: int, text: str, count: int) -> list[float]:
        try:
            values = [float(word) for word in text.replace(",", " ").split()]
        except ValueError:
            values = []
        if len(values) != count or not all(0 <= value <= 1 + ROUNDING for value in values):
            raise self._error(at, f"expected {count} probabilities but found {excerpt(text)}")
        return values

    def _error(self, at: int, problem: str) -> EgvizError:
        return error_at("BIF", self._text, at, problem)


def _words(text: str, expected: int) -> list[str]:
    """States or names, separated by commas or, in older files, by spaces."""
    words = text.split(",")
    if len(words) == expected and '"' not in text:
        return [word.strip() for word in words]
    return [word.strip('"') for word in re.findall(rf'{_QUOTED}|[^\s,"]+', text)]


def write_bif(network: BayesianNetwork, path: str | Path) -> None:
    """Save a `network` with its tables as a BIF file at `path`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     egviz.write_bif(egviz.SAMPLES["asia"].network(), f"{folder}/asia.bif")
    ...     egviz.read_bif(f"{folder}/asia.bif").dag.nodes[:3]
    ('asia', 'tub', 'smoke')
    """
    write_bytes(path, bif_text(network).encode())


def bif_text(network: BayesianNetwork) -> str:
    """The network with its tables. A name that is not a plain word is spelled as one, and kept beside it."""
    names, states = plain_variables(network.dag.nodes), [plain_states(levels) for levels in network.levels]
    lines = ["network egviz {", "}"]
    for v, name in enumerate(names):
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(states[v])} ] {{ {', '.join(states[v])} }};",
        ]
        if name != network.dag.nodes[v]:
            lines.append("  " + name_property("name", [network.dag.nodes[v]]))
        if tuple(states[v]) != network.levels[v]:
            lines.append("  " + name_property("states", network.levels[v]))
        lines.append("}")
    for v, table in enumerate(network.tables):
        parents = list(members(network.dag.pa[v]))
        given = " | " + ", ".join(names[p] for p in parents) if parents else ""
        lines.append(f"probability ( {names[v]}{given} ) {{")
        rows = table.reshape(-1, table.shape[-1]).tolist()
        for condition, row in zip(product(*(states[p] for p in parents)), rows, strict=True):
            opening = f"({', '.join(condition)})" if parents else "table"
            lines.append(f"  {opening} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def respelled(network: BayesianNetwork) -> dict[str, str]:
    """The variables and states that other programs will know by another name."""
    nodes = network.dag.nodes
    pairs = list(zip(nodes, plain_variables(nodes), strict=True))
    for levels in network.levels:
        pairs += zip(levels, plain_states(levels), strict=True)
    return {name: word for name, word in pairs if name != word}


def draw_rows(network: BayesianNetwork, rows: int | None, seed: int) -> Table:
    """A network as data."""
    return network.sample(rows or 10_000, seed)
