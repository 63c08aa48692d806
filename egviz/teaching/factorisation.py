"""Equations (4) and (20) term by term, beside the factorisation (23) of one DAG of the class."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from egviz.graphs.classes import ChainComponent, chain_components
from egviz.graphs.essential import member_dag, topological_order
from egviz.graphs.mixed import MixedGraph
from egviz.plots.formulas import factor_latex, set_latex
from egviz.plots.marks import PLAIN, Marks
from egviz.plots.palette import BLUE
from egviz.scores.bdeu import BDeu
from egviz.teaching.feedback import Feedback, Options, braces

Kind = Literal["component", "clique", "separator"]


@dataclass(frozen=True)
class Piece:
    """A chain component τ, or one of its cliques or separators."""

    kind: Kind
    nodes: tuple[str, ...]
    tau: ChainComponent

    @property
    def table(self) -> tuple[str, ...]:
        """The variables of its own factor in (20). A component's is the table of its parents."""
        return tuple(sorted(self.tau.parents + (() if self.kind == "component" else self.nodes)))

    def __str__(self) -> str:
        return f"{self.kind} {braces(self.nodes)}"

    def marks(self, graph: MixedGraph) -> Marks:
        into = [(parent, name) for parent in self.tau.parents for name in self.nodes]
        inside = graph.induced(self.nodes).edges
        return PLAIN.plus("support", self.tau.parents, into).plus("selected", self.nodes, inside)


def pieces(graph: MixedGraph) -> list[Piece]:
    """Every component with its cliques and separators. One that is a single clique is listed once."""
    found = []
    for tau in chain_components(graph):
        found.append(Piece("component", tau.nodes, tau))
        if tau.separators:
            found += [*_within(tau, "clique"), *_within(tau, "separator")]
    return list(dict.fromkeys(found))


def _within(tau: ChainComponent, kind: Kind) -> list[Piece]:
    return [Piece(kind, nodes, tau) for nodes in (tau.cliques if kind == "clique" else tau.separators)]


def _log_f(score: BDeu, names: tuple[str, ...]) -> float:
    return score.log_product({(1 << len(names)) - 1: 1}, names) if names else 0.0


def _lit(latex: str, lit: bool) -> str:
    return rf"\textcolor{{{BLUE}}}{{\boxed{{{latex}}}}}" if lit else latex


def _ratio(above: Iterable[str], below: Iterable[str]) -> str:
    top, bottom = r"\,".join(above), r"\,".join(below)
    return rf"\dfrac{{{top}}}{{{bottom}}}" if bottom else top


def _valued(terms: list[tuple[str, float]]) -> str:
    """Factors with their logarithms beneath, and the sum of those."""
    product = r"\;".join(rf"\underbrace{{{latex}}}_{{{value:.2f}}}" for latex, value in terms)
    return rf"{product} \quad \text{{log: }} \mathbf{{{math.fsum(value for _, value in terms):.2f}}}"


def density_latex(graph: MixedGraph, lit: Piece) -> str:
    """Equation (4)."""

    def factor(piece: Piece) -> str:
        given = rf" \mid x_{{{set_latex(piece.tau.parents)}}}" if piece.tau.parents else ""
        return _lit(f"f(x_{{{set_latex(piece.nodes)}}}{given})", piece == lit)

    return r"\;".join(
        _lit(
            _ratio(map(factor, _within(tau, "clique")), map(factor, _within(tau, "separator"))),
            lit == Piece("component", tau.nodes, tau),
        )
        for tau in chain_components(graph)
    )


def score_latex(graph: MixedGraph, score: BDeu, lit: Piece) -> str:
    """Equation (20), writing f(A) for the product of gamma functions over the table of A."""

    def factors(side: list[Piece]) -> list[str]:
        return [_lit(f"f({set_latex(p.table)})", p == lit and p.kind != "component") for p in side if p.table]

    terms = []
    for tau in chain_components(graph):
        whole = Piece("component", tau.nodes, tau)
        above, below = _within(tau, "clique"), [whole, *_within(tau, "separator")]
        value = sum(_log_f(score, p.table) for p in above) - sum(_log_f(score, p.table) for p in below)
        terms.append((_lit(_ratio(factors(above), factors(below)), lit == whole), value))
    return _valued(terms)


def dag_latex(graph: MixedGraph, score: BDeu) -> str:
    """The same marginal likelihood as one factor for each vertex of a member DAG."""
    dag = member_dag(graph)
    families = [((dag.nodes[v],), dag.names(dag.pa[v])) for v in topological_order(dag)]
    return _valued([(factor_latex((v, pa)), _log_f(score, v + pa) - _log_f(score, pa)) for v, pa in families])


def gamma_latex(piece: Piece, score: BDeu) -> str:
    """Equation (15) for the piece's first table, with the prior counts of (21) filled in."""
    names = (_within(piece.tau, "clique")[0] if piece.kind == "component" else piece).table
    cells, ess = score.table.cells(map(score.table.index, names)), f"{score.ess:g}"
    prior = f"{ess}/{cells}"
    return (
        rf"f({set_latex(names)}) = \dfrac{{\Gamma({ess})}}{{\Gamma({ess} + {score.rows})}}"
        rf"\prod_{{k=1}}^{{{cells}}} \dfrac{{\Gamma({prior} + N_k)}}{{\Gamma({prior})}}"
        rf"\quad \text{{log: }} {{{_log_f(score, names):.2f}}}"
    )


def unused_table_options(graph: MixedGraph) -> Options:
    """Which of these marginal tables does (20) never count? Three are used, and one is not."""
    roles = {}
    for tau in chain_components(graph):
        with_parents = f" with its parents {braces(tau.parents)}" if tau.parents else ""
        for piece in _within(tau, "clique") + _within(tau, "separator"):
            side = "multiplies" if piece.kind == "clique" else "divides"
            roles[piece.table] = f"It is the {piece}{with_parents}, so (20) {side} by it.", piece.marks(graph)
        if tau.parents:
            reason = f"These are the parents of {braces(tau.nodes)}, so (20) divides by it."
            roles[tau.parents] = reason, Piece("component", tau.nodes, tau).marks(graph)
    used = sorted(roles, key=len)[-3:]
    unused = next(t for t in combinations(sorted(graph.nodes), len(used[-1])) if t not in roles)
    reason = (
        f"{braces(unused)} is no clique or separator with its parents. The score needs only "
        f"{len(roles)} small tables, and never the full one."
    )
    verdicts = {table: Feedback(False, *roles[table]) for table in used}
    verdicts[unused] = Feedback(True, reason, PLAIN.plus("selected", unused))
    return {braces(table): verdicts[table] for table in sorted(verdicts)}
