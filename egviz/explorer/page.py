"""The exported page: the theory, and what is particular to one graph's names, layout and data."""

import base64
import hashlib
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from egviz.assets import asset, rendered
from egviz.errors import EgvizError, counted, inapplicable, listing
from egviz.explorer.codes import arcs, code_of, graph_of
from egviz.explorer.theory import LOOKS, STAND_INS, TOOLS, packed_theory
from egviz.families.search import Target
from egviz.graphs.figure1 import FIGURE_1
from egviz.graphs.mixed import Edge, MixedGraph, Positions
from egviz.panels import evidence
from egviz.panels.essential import above_moves
from egviz.panels.front import front_end
from egviz.panels.markup import fault, note, strong
from egviz.panels.opening import opened
from egviz.plots.atlas import polygon
from egviz.plots.canvas import canvas_data
from egviz.plots.formulas import abbreviated, marginal_html, ratios_html
from egviz.plots.layout import placed
from egviz.plots.marks import Marks
from egviz.plots.palette import STROKES
from egviz.scores.comparison import BANDS, Comparison
from egviz.scores.scoring import Scoring
from egviz.scores.subset import SubsetScore

MAX_VARIABLES = len(STAND_INS)
_FIGURE_1 = "Castelo and Perlman's Figure 1, with data simulated from it: "
_FOR_SEARCHES = "knowledge", "edge_penalty", "neighbourhood"


def explorer_page(
    graph: MixedGraph | str | None = None,
    data: Target | None = None,
    positions: Positions | None = None,
    **settings: Any,
) -> str:
    """A live workbench as one HTML page, to be saved as UTF-8. With no arguments, it is Figure 1's.

    It holds the marginal likelihoods and tests of the graph's variables, and no rows.

    :param graph: What it opens with, on two to five vertices. By default, the data's variables with no edges.
    :param data: Anything that `read_data` takes, or a score. Without it, moves have no Bayes factors.
    :param positions: Where the vertices stand. By default, in a ring.
    :param settings: Those of the score, such as `score` or `ess`.

    >>> egviz.explorer_page("Sex -- Survived; Age", "titanic").splitlines()[0]
    '<!doctype html>'
    """
    for name in (name for name in _FOR_SEARCHES if settings.get(name) is not None):
        raise inapplicable(name, "an exported page")
    source = _FIGURE_1 if graph is None and data is None else ""
    graph, own, space = opened(graph, data, settings)
    if why := objection(graph):
        raise EgvizError(why)
    # A score that is given may have filled its gaps already.
    score = data if isinstance(data, SubsetScore) else space.subsets if space else None
    names, known = graph.nodes, positions or own
    given = {
        "names": names,
        "arcs": arcs(len(names)),
        "start": code_of(graph),
        "selection": [graph.index(name) for name in "bc"] if graph == FIGURE_1["G"] else [],
        "words": _words(score) | {"about": _about(score, names, source) if score else evidence.NO_DATA},
        **_shortened(names),
        "theory": packed_theory(len(names)),
        **_shapes(names, placed(graph, known) if known else polygon(names, 1.6)),
    }
    if score:
        bare = MixedGraph.build(names)
        given["marginals"] = [score.log_product({subset: 1}, names) for subset in range(bare.everything + 1)]
        given["tests"] = dict(_tests(bare, score))
    script = front_end() + asset("explorer/explorer.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return rendered("explorer/page.html", title=listing(names), given=given, script=script, digest=digest)


def objection(graph: MixedGraph) -> str | None:
    """Why a page cannot open with this graph, if it cannot."""
    if not 2 <= len(graph.nodes) <= MAX_VARIABLES:
        return f"A live page takes 2 to {MAX_VARIABLES} variables, and this graph has {len(graph.nodes):,}."
    if hidden := graph.roles.unobserved:
        return f"A live page takes no unobserved vertex, such as {hidden[0]}."
    if opposed := sorted((a, b) for a, b in graph.arrows if (b, a) in graph.arrows):
        return f"A live page takes one edge between {' and '.join(opposed[0])}, and this graph has two."
    return None


def _shapes(names: tuple[str, ...], positions: Positions) -> dict[str, Any]:
    """The canvas's data in pieces: the vertices, each edge and shaded patch alone, and what a mark adds."""
    bare = MixedGraph.build(names)

    def drawn(*edges: Edge, marks: Marks | None = None) -> dict[str, Any]:
        graph = MixedGraph.from_edges(names, edges)
        return canvas_data(graph, positions, marks=marks or Marks(), tools=TOOLS, height=400)

    alone = [code for k in range(0, len(arcs(len(names))), 2) for code in (1 << k, 2 << k, 3 << k)]
    patches = {
        bare.mask(patch): patch
        for group in combinations(names, min(3, len(names)))
        for patch in drawn(*(Edge(a, b, False) for a, b in combinations(group, 2)))["patches"][0]
    }
    first = Edge(names[0], names[1], False)
    plain = drawn(first)
    marked = [drawn(first, marks=Marks({first.a: look}, {frozenset(names[:2]): look})) for look in LOOKS]
    return {
        "canvas": drawn(),
        "edges": {code: drawn(*graph_of(code, names).edges)["edges"][0] for code in alone},
        "patches": list(patches.items()),
        "looks": [
            {
                part: {k: v for k, v in each[part][0].items() if plain[part][0].get(k) != v}
                for part in ("nodes", "edges")
            }
            for each in marked
        ],
        "selected": LOOKS.index(STROKES["selected"]),
    }


def _shortened(names: tuple[str, ...]) -> dict[str, Any]:
    """The names as formulas have them, and their key."""
    complete = MixedGraph.build(names, lines=combinations(names, 2))
    short, letters = abbreviated(Comparison(MixedGraph.build(names), complete), 16)
    return {"short": short.g.nodes, "meanings": note(evidence.meanings(letters)) if letters else ""}


def _tests(bare: MixedGraph, score: SubsetScore) -> Iterator[tuple[str, dict[str, str]]]:
    """Each elementary statement's classical test, and any reason to doubt its Bayes factor."""
    for a, b in combinations(bare.nodes, 2):
        pair = bare.mask((a, b))
        for given in (subset for subset in range(bare.everything) if not subset & pair):
            full = MixedGraph.build(bare.nodes, lines=combinations(bare.names(pair | given), 2))
            less = full.without_edge(a, b)
            step = Comparison(full, less, score, estimate=score.bayes_factor(full, less))
            found = {"test": "".join(evidence.classical_test(step))}
            if conflict := step.conflict:
                found["conflict"] = "".join(evidence.conclusion(step))
                found["caution"] = fault(strong(f"{step.tests[0]}: "), conflict.why)
            yield f"{pair} {given}", found


def _words(score: SubsetScore | None) -> dict[str, Any]:
    """The workbench's sentences that have numbers in them, with `{slots}`."""
    how = score.estimate(0).accuracy if score else ""
    roughly = evidence.ROUGHLY if score and not score.exact else ""
    return {
        "above": [
            above_moves(lead, bool(score)) for lead in (counted(1, "legal move"), "{count} legal moves")
        ],
        "gain": evidence.move_label(f"{roughly}{{value}}", "", ()) if score else "",
        "likelihood": [evidence.likelihood("{value}", how, previewed) for previewed in (False, True)],
        "digits": 4 if score and score.exact else 2,
        "bands": [
            [floor, *(evidence.headline(sign * (floor + 1e-9)) for sign in (-1, 1))]
            for floor, _ in BANDS[::-1]
        ],
        "figures": [evidence.in_figures("{value}", how, "{odds}", favoured) for favoured in (False, True)],
        "scale": evidence.scale("{value}"),
        "marginal": marginal_html("{names}"),
        "ratio": ratios_html(("{above}", "{below}")) + note(evidence.ABOUT_F),
        "same": "".join(evidence.SAME_MODEL),
        "nothing": "".join(evidence.NOTHING_CHOSEN),
        "fixed": fault("This page keeps its variables. You can delete their edges."),
    }


def _about(score: SubsetScore, names: tuple[str, ...], source: str) -> str:
    """Nothing of other columns, not even their number, nor any value such as the edge of a bin."""
    treatments = {name: score.treatment(name).partition(": ")[0] for name in names}
    gaps = {
        name: count for name, count in (score.records.gaps if score.records else {}).items() if name in names
    }
    scoring = Scoring(score.key, score.title, score.exact, score.rows, columns=treatments, gaps=gaps)
    size = (
        f" Its {score.prior.title.lower()} is {getattr(score.settings, score.prior.name):g}."
        if score.prior
        else ""
    )
    simulated = score.records and score.records.reading and score.records.reading.simulated
    rows = counted(score.rows, "simulated row" if simulated else "row")
    return note(source, f"{rows}. ", " ".join([scoring.headline + size, *scoring.details()]))
