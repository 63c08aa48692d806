"""A case for every public function, command and page, which `benchmarks.everything` times.

To add one, add a line to `ARGUMENTS`, `COMMANDS` or `OTHERS`. A page gets its case by being in the
navigation. A name starts with that of the function or command; whatever follows tells its cases apart.
"""

import inspect
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from streamlit.testing.v1 import AppTest

import egviz
from benchmarks.inputs import CHORDAL, categorised, chordal_graph, measured, random_dag
from egviz import cli
from egviz.data.simulate import dependent_network
from egviz.families.family import family_named
from egviz.teaching.course.homework import Paper, hand_in_text
from egviz.teaching.course.parsing import read_course
from egviz.ui.navigation import PAGES
from egviz.workspace.dataset import Upload, load
from egviz.workspace.opening import open_files
from egviz.workspace.state import Workspace
from tests.awkward import command
from tests.teaching.students import hand_in
from tests.ui.pages import ran

Case = Callable[[], Any]


class Data:
    """Records drawn from a random DAG, as counts, as measurements and half as each."""

    def __init__(self, variables: int, rows: int, folder: Path) -> None:
        self.dag, self._stem = random_dag(variables, 7, 2), folder / f"{variables}-by-{rows}"
        self.graph, self._frame = egviz.essential_graph(self.dag), measured(self.dag, rows)
        self.moral, self.response = egviz.moral_graph(self.dag), self.dag.edges[0].b
        self.model = "".join(f"[{edge.a},{edge.b}]" for edge in self.dag.edges)

    def file(self, kind: str = "counts") -> Path:
        if not (path := self._stem.with_suffix(f".{kind}.csv")).exists():
            every = {"counts": 1, "mixed": 2}.get(kind)
            (categorised(self._frame, every) if every else self._frame).to_csv(path, index=False)
        return path

    def table(self, kind: str = "counts") -> egviz.Table:
        return egviz.read_table(self.file(kind))

    def score(self, kind: str = "counts") -> egviz.SubsetScore:
        return egviz.default_score(self.table(kind))

    def step(self, kind: str = "counts") -> tuple[egviz.MixedGraph, egviz.MixedGraph, egviz.SubsetScore]:
        return self.graph, next(iter(egviz.boundary_moves(self.graph))).result, self.score(kind)


class Inputs:
    """What the cases use. `times` is 1 for the usual size, and multiplies one dimension of each input."""

    def __init__(self, times: int, folder: Path) -> None:
        self.times, self.folder, self.vertices = times, folder, 100 * times
        self.dag = random_dag(self.vertices, 7)
        self.graph, self.edge = egviz.essential_graph(self.dag), self.dag.edges[0][:2]

    @cached_property
    def tall(self) -> Data:
        return Data(8, 10_000 * self.times, self.folder)

    @cached_property
    def wide(self) -> Data:
        return Data(20 * self.times, 1_000, self.folder)

    def chordal(self, shape: str = "grown") -> egviz.MixedGraph:
        return chordal_graph(shape, self.vertices, 7)

    def written(self, name: str, text: str) -> Path:
        (path := self.folder / name).write_text(text)
        return path

    def graph_file(self) -> Path:
        return self.written("graph.txt", egviz.graph_text(self.graph, "tetrad"))

    def bif(self) -> Path:
        egviz.write_bif(dependent_network(self.dag), path := self.folder / "network.bif")
        return path


def _test_given_11(x: Inputs, kind: type[egviz.SubsetScore]) -> Case:
    names = [f"v{v}" for v in range(13)]
    codes = np.random.default_rng(7).integers(3, size=(13, 100_000 * x.times))
    score = kind(egviz.Table.from_codes(dict.fromkeys(names, ("elm", "oak", "ash")), codes))
    return partial(score.classical_test, [egviz.Independence("v0", "v1", frozenset(names[2:]))])


def _searched(x: Inputs, family: str) -> tuple[Any, ...]:
    """Undirected families get more rows. With more variables, they do a fixed amount of work."""
    data, kind = x.wide if family in ("essential", "regression") else x.tall, "counts"
    if family.startswith("gaussian"):
        data, kind = Data(6 * x.times, 1_000, x.folder), "measurements"
    more = {"response": data.response} if family == "regression" else {}
    return data.table(kind), {"family": family, "workers": 1, **more}


def _ladder(x: Inputs) -> egviz.MixedGraph:
    return egviz.parse_graph(
        "; ".join(f"a{k} -> a{k + 1}" for k in range(x.vertices)) + "; a0 -> a5; a3 -> a9"
    )


def _assignment(x: Inputs) -> Path:
    questions = (f"### Graph {k}\n\n```exercise\nkind: complete\n```\n" for k in range(3 * x.times))
    return x.written("set.md", "\n".join(["egviz assignment 1\n\n# Classes\n\n## Drawing\n", *questions]))


def _handed_in(x: Inputs) -> tuple[Path, ...]:
    papers = (Paper(read_course(_assignment(x)), f"Student {k}") for k in range(20))
    return _assignment(x), *(
        x.written(f"{k}.json", hand_in_text(hand_in(each))) for k, each in enumerate(papers)
    )


def _law(x: Inputs) -> egviz.GWishart:
    return egviz.GWishart.on(x.wide.moral)


# The arguments of a public function. A dictionary at the end holds keywords.
ARGUMENTS: dict[str, Callable[[Inputs], tuple[Any, ...]]] = {
    **dict.fromkeys(["completion", "essential_graph", "meek_closure", "violations"], lambda x: (x.dag,)),
    **dict.fromkeys(
        ["chain_components", "implications", "is_essential", "member_dag", "moral_graph"],
        lambda x: (x.graph,),
    ),
    **dict.fromkeys(
        ["graph_page", "graph_pdf", "graph_png", "graph_svg", "graph_tikz", "layout"], lambda x: (x.graph,)
    ),
    **{f"class_size, {shape}": lambda x, shape=shape: (x.chordal(shape),) for shape in CHORDAL},
    **{f"search, {family}": partial(_searched, family=family) for family in egviz.FAMILIES},
    **dict.fromkeys(["boundary_moves", "perlman_moves"], lambda x: (x.wide.graph,)),
    **dict.fromkeys(["boundary_moves_at", "perlman_moves_at", "d_separated"], lambda x: (x.graph, *x.edge)),
    **dict.fromkeys(
        ["coefficients", "fitted_counts"], lambda x: (egviz.LogLinearScore(x.tall.table()), x.tall.model)
    ),
    **dict.fromkeys(["read_data", "read_table"], lambda x: (x.tall.file("mixed"),)),
    **dict.fromkeys(
        ["adjustment_sets", "optimal_adjustment"], lambda x: (x.wide.dag, *x.wide.dag.edges[0][:2])
    ),
    "apply_move": lambda x: (x.graph, egviz.boundary_moves_at(x.graph, *x.edge)[0]),
    "difference": lambda x: (x.dag, x.graph),
    "effect": lambda x: (x.tall.dag, x.tall.table("mixed"), *x.tall.dag.edges[0][:2]),
    "effect, over a search": lambda x: (
        egviz.search(x.tall.table(), edges=True),
        x.tall.table(),
        *x.tall.dag.edges[0][:2],
    ),
    "equivalence_class": lambda x: (x.dag.marked(x.dag.nodes[::10], "unobserved"),),
    "explorer_page": lambda x: (x.tall.graph.induced(x.tall.dag.nodes[:4]).skeleton(), x.tall.score()),
    "fit, mixed": lambda x: (x.tall.dag, x.tall.table("mixed")),
    "held_out": lambda x: (x.tall.dag, x.tall.table("mixed")),
    "local_tests": lambda x: (x.tall.dag, x.tall.table("mixed")),
    "class_members": lambda x: (x.chordal(),),
    "compare": lambda x: x.wide.step(),
    "cross_validate": lambda x: (x.wide.table(), x.wide.response, {"workers": 1}),
    "default_score": lambda x: (x.wide.table("mixed"),),
    "fit": lambda x: (x.wide.graph, x.wide.table()),
    "gaussian_estimates": lambda x: (x.wide.score("measurements"), x.wide.moral),
    "graph_text": lambda x: (x.graph, "graphml"),
    "implications, chordal": lambda x: (x.chordal(),),
    "implied_regression": lambda x: (egviz.LogLinearScore(x.tall.table()), x.tall.model, x.tall.response),
    "log_constant": lambda x: (_law(x),),
    "make_space": lambda x: ("graphical", x.wide.table()),
    "markov_blanket": lambda x: (x.graph, "v0"),
    "option": lambda x: (1, "Title", "Help. " * x.vertices),
    "parse_data": lambda x: (x.wide.file("mixed").read_bytes(),),
    "parse_graph": lambda x: (str(x.graph),),
    "parse_graph_file": lambda x: (egviz.graph_text(x.graph, "dot"),),
    "parse_model": lambda x: (x.wide.model, x.wide.dag.nodes),
    "paths_between": lambda x: (_ladder(x), "a0", f"a{x.vertices}"),
    "prior_sensitivity": lambda x: (egviz.search(x.wide.table(), "ges"),),
    "protections": lambda x: (x.dag, *x.edge),
    "race": lambda x: (x.wide.table(),),
    "ranked_moves": lambda x: Data(10 * x.times, 1_000, x.folder).step()[::2],
    "read_bif": lambda x: (x.bif(),),
    "read_graph": lambda x: (x.graph_file(),),
    "read_knowledge": lambda x: (x.written("k.txt", "/knowledge\naddtemporal\n1 v1*\n2 v2*"), x.dag.nodes),
    "register": lambda x: (egviz.BDeu,),
    "sample_members": lambda x: (x.chordal(), 12),
    "search, mixed": lambda x: (x.wide.table("mixed"), {"workers": 1}),
    "search_events": lambda x: (x.tall.table(),),
    "search_steps": lambda x: (x.wide.table(), "greedy", {"restarts": 1}),
    "select_predictors": lambda x: (x.wide.table("measurements"), x.wide.response, {"workers": 1}),
    "shortest_route": lambda x: (egviz.parse_graph("a; b; c; d; e"), egviz.FIGURE_1["G1"]),
    "simulate": lambda x: (x.graph, 1_000),
    "simulated_snps": lambda x: (42 * x.times,),
    "step_label": lambda x: x.wide.step()[:2],
    "term_inclusion": lambda x: (
        egviz.search(x.tall.table(), "mc3", family="decomposable", workers=1).posterior,
    ),
    "weigh_move": lambda x: (next(iter(egviz.boundary_moves(x.tall.graph))), x.tall.score()),
    "write_bif": lambda x: (dependent_network(x.dag), x.folder / "out.bif"),
    "write_graph": lambda x: (x.graph, x.folder / "out.dot"),
}

COMMANDS: dict[str, Callable[[Inputs], tuple[Any, ...]]] = {
    "check": lambda x: (x.graph_file(),),
    "compare": lambda x: (x.tall.file("mixed"), *x.tall.step()[:2]),
    "compare, far apart": lambda x: (x.wide.file(), "v0", x.wide.graph),
    "convert": lambda x: (x.graph_file(), "--to", "matrix"),
    "effect": lambda x: (x.wide.file("mixed"), x.wide.dag, *x.wide.dag.edges[0][:2]),
    "explorer": lambda x: (x.tall.file(), "v0 -- v1; v2", x.folder / "page.html", "--force"),
    "fit": lambda x: (x.wide.file("mixed"), x.wide.dag),
    "query": lambda x: (x.wide.file(), x.wide.dag, x.wide.response),
    "test": lambda x: (x.tall.file(), x.tall.dag),
    "handout": lambda x: (_assignment(x),),
    "mark": _handed_in,
    "read": lambda x: (x.wide.file("mixed"),),
    "samples": lambda x: (),
    "score": lambda x: (x.wide.file(), x.wide.graph),
    "search": lambda x: (x.wide.file("measurements"), "--workers", 1),
}

# Anything else: what to time, once the inputs are made.
OTHERS: dict[str, Callable[[Inputs], Case]] = {
    "egviz open, without the server": lambda x: partial(
        open_files, [x.wide.file(), x.written("g.txt", str(x.wide.graph))]
    ),
    "classical_test, G² given 11": partial(_test_given_11, kind=egviz.BDeu),
    "classical_test, mixed given 11": partial(_test_given_11, kind=egviz.MixedScore),
}


def _called(name: str, x: Inputs) -> Case:
    arguments, function = list(ARGUMENTS[name](x)), getattr(egviz, _subject(name))
    keywords = arguments.pop() if isinstance(arguments[-1], dict) else {}

    def case() -> Any:
        found = function(*arguments, **keywords)
        return list(islice(found, 100)) if isinstance(found, Iterator) else found

    return case


def _commanded(name: str, x: Inputs) -> Case:
    arguments = COMMANDS[name](x)

    def case() -> None:
        assert command(_subject(name), *arguments), "refused"

    return case


def _script(module):
    import secrets
    from importlib import import_module

    from egviz.ui.session import attach

    attach(secrets.token_hex(24))
    import_module(f"egviz.ui.{module}").page()


def _page(path: str, x: Inputs, family: str = "essential", panel: str = "Moves") -> Case:
    """The page's script, run once its modules are loaded, on a table and its true graph."""
    file = x.wide.file("measurements" if family == "gaussian" else "counts")
    app = ran(AppTest.from_function(_script, args=(PAGES[path].module,), default_timeout=600))
    now = Workspace.of(x.wide.graph, load(Upload(file.name, file.read_bytes())))
    app.session_state["session"].workspace = now.in_family(family_named(family))
    app.session_state["session"].kept.setdefault("widgets", {})["workbench-panel"] = panel
    return partial(ran, app)


_PANELS = [("essential", "Class")] + [
    (f, p) for f in ("hierarchical", "gaussian") for p in ("Moves", "Estimates")
]
CASES: dict[str, Callable[[Inputs], Case]] = {
    **{name: partial(_called, name) for name in ARGUMENTS},
    **{f"egviz {name}": partial(_commanded, name) for name in COMMANDS},
    **{f"page {path}": partial(_page, path) for path in PAGES},
    **{f"page workbench, {f}, {p}": partial(_page, "workbench", family=f, panel=p) for f, p in _PANELS},
    **OTHERS,
}


def _subject(name: str) -> str:
    return name.partition(",")[0]


def uncovered() -> list[str]:
    """The public functions and the commands that have no case."""
    functions = [name for name in egviz.__all__ if inspect.isroutine(getattr(egviz, name))]
    return sorted({*functions, *(f"egviz {name}" for name in cli.COMMANDS)} - set(map(_subject, CASES)))
