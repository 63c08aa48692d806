"""The paper's formulas for given graphs, as LaTeX that KaTeX also reads, as HTML and as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from string import ascii_letters

from egviz.graphs.classes import chain_components
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.separation import Independence
from egviz.scores.comparison import Comparison

_ESCAPES = str.maketrans(
    {c: "\\" + c for c in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "-": "{-}"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)

Factor = tuple[tuple[str, ...], tuple[str, ...]]
"""f(D_R | D_S) as the names in R and in S."""


def escape_latex(text: str) -> str:
    """Text that LaTeX prints as it is, in text mode."""
    return text.translate(_ESCAPES)


def name_latex(name: str) -> str:
    return name if len(name) == 1 and name.isascii() and name.isalpha() else rf"\text{{{escape_latex(name)}}}"


def set_latex(names: Iterable[str]) -> str:
    return ",".join(map(name_latex, names))


def statement_latex(statement: Independence) -> str:
    given = rf" \mid {set_latex(sorted(statement.given))}" if statement.given else ""
    return rf"{name_latex(statement.a)} \perp\!\!\!\perp {name_latex(statement.b)}{given}"


def factors(graph: MixedGraph) -> list[Factor]:
    """Equation (24): each clique's new vertices, given its separator and its component's parents."""
    return [
        (
            tuple(v for v in clique if v not in separator),
            tuple(sorted(separator + tau.parents, key=graph.index)),
        )
        for tau in chain_components(graph)
        for clique, separator in zip(tau.cliques, ((), *tau.separators), strict=True)
    ]


def factor_latex(factor: Factor) -> str:
    new, given = factor
    return rf"f({set_latex(new)} \mid {set_latex(given)})" if given else f"f({set_latex(new)})"


def factorisation_latex(graph: MixedGraph) -> str:
    """f(D|G) by equation (24), writing f(a | b) for f(D_a | D_b).

    >>> from egviz import parse_graph
    >>> print(factorisation_latex(parse_graph("a -> c <- b")))
    f(a)\\, f(b)\\, f(c \\mid a,b)
    """
    return _product(map(factor_latex, factors(graph)))


def uncancelled_latex(step: Comparison, room: int = 80) -> str:
    """The ratio of both factorisations. If it is over `room` characters wide, shared factors become dots."""
    top, bottom = (
        _product([*map(factor_latex, side)] + [r"\cdots"] * cut) for side, cut in _uncancelled(step, room)
    )
    return rf"\frac{{{top}}}{{{bottom}}}"


def cancelled_latex(step: Comparison, in_full: bool = False) -> str:
    """The Bayes factor as a ratio of subset marginals; `in_full`, in the notation of equation (25)."""
    marginal = "f_{{{0}}}(D_{{{0}}})" if in_full else "f({0})"
    top, bottom = (
        _product(marginal.format(set_latex(names)) + f"^{{{power}}}" * (power > 1) for names, power in side)
        for side in _sides(step.exponents, step.g.nodes)
    )
    return rf"\frac{{{top}}}{{{bottom}}}" if step.exponents else "1"


def abbreviated(step: Comparison, room: int = 30) -> tuple[Comparison, dict[str, str]]:
    """If its formula is over `room` characters wide, the step with letters for long names, and their key."""
    widths = [
        sum(len(name) + 1 for names, _ in side for name in names)
        for side in _sides(step.exponents, step.g.nodes)
    ]
    above, below = set(factors(step.g)), set(factors(step.h))
    used = {name for new, given in above ^ below for name in new + given}
    letters = (letter for letter in ascii_letters if letter not in step.g.nodes and letter != "f")
    short = dict(
        zip([name for name in step.g.nodes if name in used and len(name) > 2], letters, strict=False)
    )
    if max(widths) <= room or not short:
        return step, {}
    return Comparison(step.g.renamed(short), step.h.renamed(short)), {v: k for k, v in short.items()}


def cancelled_text(step: Comparison) -> str:
    """The same ratio for a terminal.

    >>> from egviz import FIGURE_1, compare
    >>> cancelled_text(compare(FIGURE_1["G"], FIGURE_1["G1"]))
    'f(a,b) f(a,c) / (f(a) f(a,b,c))'
    """
    top, bottom = (
        [f"f({','.join(names)})" + f"^{power}" * (power > 1) for names, power in side]
        for side in _sides(step.exponents, step.g.nodes)
    )
    below = f"({' '.join(bottom)})" if len(bottom) > 1 else "".join(bottom)
    return f"{' '.join(top)} / {below}" if step.exponents else "1"


def formula_html(step: Comparison, room: int = 60) -> str:
    """The Bayes factor before and after cancelling, with `room` as for `uncancelled_latex`."""
    whole = (
        " ".join([marginal_html(" | ".join(filter(None, map(",".join, f)))) for f in side] + ["⋯"] * cut)
        for side, cut in _uncancelled(step, room)
    )
    cancelled = (
        " ".join(marginal_html(",".join(names), power) for names, power in side)
        for side in _sides(step.exponents, step.g.nodes)
    )
    return ratios_html(whole, cancelled)


def marginal_html(names: str, power: int = 1) -> str:
    return f'<span style="display:inline-block"><i>f</i>&#8202;({escape(names)})</span>' + (
        f"<sup>{power}</sup>" * (power > 1)
    )


def ratios_html(*ratios: Iterable[str]) -> str:
    """BF = each numerator over its denominator. It needs no style sheet, and wraps if names are long."""
    rows = (
        f'<span>{"" if k else "BF "}=</span><span style="justify-self:start;text-align:center">'
        f'<span style="display:block;border-bottom:1px solid">{top or 1}</span>{bottom or 1}</span>'
        for k, (top, bottom) in enumerate(ratios)
    )
    grid = "display:grid;grid-template-columns:max-content 1fr;gap:0.4em;place-items:center end"
    return f'<div class="eg-formula" style="{grid};font:1.15em/1.45 serif">{"".join(rows)}</div>'


def _uncancelled(step: Comparison, room: int) -> list[tuple[list[Factor], bool]]:
    """The factors above and below, and whether those that they share are left out."""
    above, below = factors(step.h), factors(step.g)
    width = max(sum(3 + len(",".join(new + given)) for new, given in side) for side in (above, below))
    shared = set(above) & set(below) if width > room else set()
    return [([f for f in side if f not in shared], bool(shared)) for side in (above, below)]


def _sides(
    exponents: Mapping[frozenset[str], int], order: Sequence[str]
) -> list[list[tuple[list[str], int]]]:
    """The numerator's and the denominator's subsets with their powers, small subsets first."""
    rank = {name: k for k, name in enumerate(order)}
    terms = [(sorted(subset, key=rank.__getitem__), power) for subset, power in exponents.items()]
    terms.sort(key=lambda term: (len(term[0]), [rank[name] for name in term[0]]))
    return [[(names, sign * power) for names, power in terms if sign * power > 0] for sign in (1, -1)]


def _product(terms: Iterable[str]) -> str:
    return r"\, ".join(terms) or "1"
