"""A hierarchical log-linear model, known by its generators, and its text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NoReturn

from egviz.bits import mask_of, members
from egviz.errors import EgvizError, unknown_variables
from egviz.families.loglinear.terms import (
    Generators,
    dual_generators,
    holds,
    in_reading_order,
    interaction_graph,
    maximal,
    subsets,
    without,
)
from egviz.graphs.chordal import is_chordal
from egviz.graphs.mixed import MixedGraph, in_quotes, unquoted
from egviz.graphs.primes import maximal_cliques
from egviz.graphs.text import parse_graph

MAX_LISTED_TERMS = 100_000
MAX_POWER_TERMS = 5_000


@dataclass(frozen=True, repr=False)
class LogLinearModel:
    """An immutable model that holds every main effect. Its `generators` and terms are bit sets over `names`.

    >>> model = egviz.LogLinearModel.build("ABCD", ["AB", "BC", "AC"])
    >>> print(model, model.is_graphical)
    [AB][AC][BC][D] False
    """

    names: tuple[str, ...]
    generators: Generators

    @classmethod
    def build(cls, names: Iterable[str], generators: Iterable[Iterable[str]] = ()) -> LogLinearModel:
        """The smallest model on `names` that holds the given terms."""
        names = tuple(names)
        empty = cls(names, tuple(1 << v for v in range(len(names))))
        return cls(names, maximal([*empty.generators, *map(empty.term, generators)]))

    @classmethod
    def from_graph(cls, graph: MixedGraph) -> LogLinearModel:
        """The graphical model of an undirected graph: its generators are the cliques."""
        if graph.arrows:
            a, b = min(graph.arrows)
            raise EgvizError(f"The graph of a log-linear model has lines only, but {a} -> {b} is an arrow.")
        return cls(graph.nodes, tuple(maximal_cliques(graph.nb, graph.everything)))

    def over(self, names: Sequence[str]) -> LogLinearModel:
        """This model on the data's variables. Those it leaves out have only their main effects."""
        return self if self.names == tuple(names) else self.build(names, map(self.variables, self.generators))

    def term(self, variables: Iterable[str]) -> int:
        variables = list(variables)
        if unknown := [name for name in variables if name not in self.names]:
            raise unknown_variables(unknown, self.names)
        return mask_of(map(self.names.index, variables))

    def variables(self, term: int) -> tuple[str, ...]:
        return tuple(self.names[v] for v in members(term))

    def holds(self, term: int) -> bool:
        return holds(self.generators, term)

    @cached_property
    def terms(self) -> tuple[int, ...]:
        """The slides' 𝒟: every non-empty subset of a generator, main effects first."""
        if sum(1 << generator.bit_count() for generator in self.generators) > MAX_LISTED_TERMS:
            raise EgvizError(f"The model has too many terms to list; the limit is {MAX_LISTED_TERMS:,}.")
        return tuple(in_reading_order({t for g in self.generators for t in subsets(g)}))

    @cached_property
    def nb(self) -> tuple[int, ...]:
        return interaction_graph(self.generators, len(self.names))

    @cached_property
    def graph(self) -> MixedGraph:
        """The interaction graph, which joins the variables that share a term."""
        return MixedGraph(self.names, (0,) * len(self.names), self.nb)

    @property
    def is_graphical(self) -> bool:
        """Whether every complete set of the interaction graph is a term."""
        return all(term.bit_count() == 2 for term in self.dual_generators)

    @property
    def is_decomposable(self) -> bool:
        return is_chordal(self.nb, self.graph.everything) and self.is_graphical

    @property
    def family(self) -> str:
        """The narrowest family that holds the model."""
        return (
            "decomposable" if self.is_decomposable else "graphical" if self.is_graphical else "hierarchical"
        )

    @cached_property
    def dual_generators(self) -> tuple[int, ...]:
        """The terms that can be added on their own."""
        return tuple(dual_generators(self.generators, self.nb))

    def blanket(self, name: str) -> tuple[str, ...]:
        """The Markov blanket: given these variables, `name` is independent of all the others."""
        return self.variables(self.nb[self.term([name]).bit_length() - 1])

    def with_term(self, term: int) -> LogLinearModel:
        """The model that also holds `term` and so its subsets."""
        return LogLinearModel(self.names, maximal([*self.generators, term]))

    def without_term(self, term: int) -> LogLinearModel:
        """The model without an interaction and the terms that contain it. Its subsets stay."""
        if term.bit_count() < 2:
            raise EgvizError("Only an interaction can be dropped: every model holds all the main effects.")
        return LogLinearModel(self.names, without(self.generators, term))

    def text(self, term: int) -> str:
        """A term as `str(model)` writes it."""
        names = self.variables(term)
        return f"[{''.join(names) if self._lettered else ','.join(map(_written, names))}]"

    @cached_property
    def _lettered(self) -> bool:
        return all(len(name) == 1 and name.isalnum() for name in self.names)

    def __str__(self) -> str:
        return "".join(map(self.text, sorted(self.generators, key=lambda term: tuple(members(term)))))

    def __repr__(self) -> str:
        return f"<LogLinearModel {self}>"

    def __reduce__(self) -> tuple[object, ...]:
        # Workers need the two fields, not the cached views.
        return LogLinearModel, (self.names, self.generators)

    def _repr_svg_(self) -> str:
        return self.graph._repr_svg_()


def _written(name: str) -> str:
    return name if re.fullmatch(r"[\w.-]+( [\w.-]+)*", name) else in_quotes(name)


_TOKEN = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*"|“[^”]*”) | (?P<mark>[\[\]]) | (?P<skip>[\s,;\ufeff]+)
      | (?P<bare>[^\[\],;"“\n\r]+) | (?P<unclosed>.)""",
    re.VERBOSE | re.DOTALL,
)
# What stands before the tilde in R is the column of counts.
_FORMULA = re.compile(r"[\s\ufeff]*+[\w.]*+\s*+~")
_FACTOR = re.compile(
    r"""\s*+(?: \.\s*+\^\s*+(?P<power>\.|\d{1,4}) | `(?P<ticked>[^`]++)` | (?P<quoted>"(?:[^"\\]|\\.)*+")
              | (?P<bare>[\w.]++) ) \s*+(?P<then>[+:*]|\Z)""",
    re.VERBOSE,
)


def parse_model(text: str, names: Sequence[str]) -> LogLinearModel:
    """The model on `names` whose `text` is `[AB][BC]`, `[age,sex][sex,job]` or as a graph, `A -- B -- C`.

    gRim's formulas, such as `~age:sex + sex*job` and `~.^2`, are read too.
    A name with punctuation goes in double quotes. Variables left out have only their main effects.

    >>> print(egviz.parse_model("[job, sex] [sex]", ["age", "sex", "job"]))
    [age][sex,job]
    """
    names = tuple(names)
    if _FORMULA.match(text):
        return LogLinearModel.build(names, filter(None, _formula_terms(text, names)))
    if _bracketed(text):
        return LogLinearModel.build(names, _generators(text, names))
    return LogLinearModel.from_graph(parse_graph(text).over(names))


def mentioned(text: str) -> list[str]:
    """The variables in a model's text, where no data names them. Without a comma, each letter is one.

    >>> mentioned("[AB][BC]"), mentioned("[age,sex][job]")
    (['A', 'B', 'C'], ['age', 'sex', 'job'])
    """
    if _FORMULA.match(text):
        return list(dict.fromkeys(name for term in _formula_terms(text, ()) for name in term))
    if not _bracketed(text):
        return list(parse_graph(text).nodes)
    lettered = not re.search(r'\[[^\[\],"“]*+[,"“]', text)
    found: list[str] = []
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "quoted":
            found.append(unquoted(token[0]))
        elif token.lastgroup == "bare" and token[0].strip() != "+":
            found += re.findall(r"[^\s:*]", token[0]) if lettered else [token[0].strip()]
    return list(dict.fromkeys(found))


def _bracketed(text: str) -> bool:
    return text.lstrip("\ufeff").lstrip().startswith("[")


def _formula_terms(text: str, names: Sequence[str]) -> Iterator[Sequence[str]]:
    counts, at = text[: text.index("~")].strip("\ufeff").strip(), text.index("~") + 1
    if counts in names:
        _fail(0, f"a log-linear model has no response, so {counts} cannot stand before the ~")
    term, orders = list[str](), set[int]()
    while factor := _FACTOR.match(text, at):
        ends = factor["then"] in ("+", "")
        if power := factor["power"]:
            order = len(names) if power == "." else min(int(power), len(names))
            if term or not ends or math.comb(len(names), order) > MAX_POWER_TERMS:
                _fail(at, f".^{power} must stand alone, for no more than {MAX_POWER_TERMS:,} terms")
            yield from combinations(names, order) if order not in orders else ()
            orders.add(order)
        elif factor["bare"] in names or factor["bare"] != "1":
            term.append(factor["ticked"] or factor["bare"] or unquoted(factor["quoted"]))
        if ends:
            yield term
            term = []
        if not factor["then"]:
            return
        at = factor.end()
    _fail(at, "a formula has only names joined by :, * and +")


def _generators(text: str, names: Sequence[str]) -> Iterator[list[str]]:
    term: list[str] | None = None
    for token in _TOKEN.finditer(text):
        kind, found = token.lastgroup, token[0]
        if kind == "skip" or (term is None and found.strip() == "+"):
            continue
        if kind == "unclosed":
            _fail(token.start(), "a quotation mark is never closed")
        if term is None:
            if found != "[":
                _fail(token.start(), f"expected [ but found {found[:20]}")
            term = []
        elif found == "[":
            _fail(token.start(), "the previous [ is never closed")
        elif found == "]":
            yield term
            term = None
        elif kind == "quoted":
            term.append(unquoted(found))
        else:
            term += _variables(found.strip(), names)
    if term is not None:
        _fail(len(text) - 1, "the last [ is never closed")


def _variables(text: str, names: Sequence[str]) -> list[str]:
    """One name if it is one; else names parted by spaces, : or *; else a run of one-letter names."""
    if text in names:
        return [text]
    words = re.findall(r"[^\s:*]+", text)
    lettered = all(len(name) == 1 for name in names)
    found = [
        name
        for word in words
        for name in (word if lettered or (word not in names and set(word) <= set(names)) else [word])
    ]
    if unknown := [name for name in found if name not in names]:
        raise unknown_variables([text] if len(unknown) == len(found) else unknown, names)
    return found


def _fail(at: int, problem: str) -> NoReturn:
    raise EgvizError(
        f"Model text, character {at + 1}: {problem}. Write terms as [AB][BC] or [age,sex][sex,job]."
    )
