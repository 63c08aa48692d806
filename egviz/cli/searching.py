"""The `search` command."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Exit, Option

from egviz.cli.modelling import ModelOptions, model_text, read_model
from egviz.cli.reading import DataArgument, ReadingOptions, data_record
from egviz.cli.terminal import AsJson, complain, harmless, say, say_json, say_table

if TYPE_CHECKING:
    from egviz.searches.ledger import Progress
    from egviz.searches.result import SearchResult
    from egviz.searches.space import Space

Method = Literal["auto", "exact", "ges", "greedy", "moss", "sss", "mc3"]
_STATUS = {"stopped": 130, "failed": 1}
_MOST_EDGES = 30
_MOST_FOR_CHAINS = 30  # over essential graphs of more variables, chains seldom agree


@dataclass(frozen=True)
class RunOptions:
    """Each is the field of `SearchOptions` with the same name."""

    heading = "The search"

    method: Annotated[Method, Option(help="The search algorithm.")] = "auto"
    seed: Annotated[int, Option(help="The same seed gives the same search.")] = 0
    seconds: Annotated[float | None, Option(help="Stop after this long.")] = None
    max_models: Annotated[int | None, Option(help="Stop after scoring this many models.")] = None
    workers: Annotated[
        int | None, Option(help="Local processes.", show_default="one per core, when it pays")
    ] = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to use instead.")] = (
        None
    )
    top: Annotated[int | None, Option(help="How many models to keep.", show_default="250")] = None
    finalists: Annotated[int | None, Option(help="How many approximate scores to refine.")] = None
    restarts: Annotated[int | None, Option(help="Runs of MOSS, SSS or greedy search.")] = None
    c: Annotated[float | None, Option("--c", help="MOSS: the width of Occam's window.")] = None
    c_prime: Annotated[float | None, Option(help="MOSS: the width of the window it explores.")] = None
    q: Annotated[float | None, Option("--q", help="MOSS: the chance of pruning at each step.")] = None
    temperature: Annotated[float | None, Option(help="SSS: higher wanders more.")] = None
    iterations: Annotated[int | None, Option(help="Steps in each run of SSS or chain of MC³.")] = None
    chains: Annotated[int | None, Option(help="Chains of MC³.")] = None
    jumps: Annotated[bool | None, Option(help="MC³: let chains jump between the best models found.")] = None
    tolerance: Annotated[float | None, Option(help="The standard error at which chains stop.")] = None
    chain_steps: Annotated[int | None, Option(help="Steps in each chain for edge probabilities.")] = None
    replicates: Annotated[int | None, Option(help="Resamples in a bootstrap of the edges.")] = None


def search(
    source: DataArgument,
    run: RunOptions,
    models: ModelOptions,
    reading: ReadingOptions,
    start: Annotated[str | None, Option(metavar="MODEL", help="Where to start: a file or text.")] = None,
    edges: Annotated[
        Literal["best", "chains", "bootstrap", "kept"] | None,
        Option(help="Weigh each edge. --json does so quickly; best takes more care."),
    ] = None,
    show: Annotated[int, Option(min=1, help="How many models to print; --json prints all.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Search for the best models. Ctrl-C stops, and prints the best so far."""
    from egviz.searches.options import SearchOptions
    from egviz.searches.run import search

    choices = {name: value for name, value in asdict(run).items() if value is not None}
    SearchOptions(**choices)  # refuse a bad option before the wait for a large file
    data = reading.load(source)
    space, notes = models.space(data)
    choices["start"] = None if start is None else read_model(space, start, notes)
    choices["edges"] = {"best": True, "kept": None}.get(edges or "kept", edges)
    if as_json and edges is None:
        choices |= {name: value for name, value in _quick_edges(space, run).items() if not choices.get(name)}
    with _interruptible() as stop, _progress(notes, as_json) as report:
        result = search(space, progress=report, stop=stop, **choices)
    weighed = _edges(result) if edges or as_json or result.edges else None
    if as_json:
        say(result.summary, *result.notes, aside=True)
        say_json({**_record(result), **(weighed or {}), **data_record(data)})
    else:
        _say_result(result, show, weighed)
    if result.ending == "failed":
        complain("The search was cut short, so its results are partial.")
    raise Exit(_STATUS.get(result.ending, 0))


def _quick_edges(space: "Space[Any]", run: RunOptions) -> dict[str, Any]:
    """Edge probabilities for someone who asked only for JSON. Counts bound the work, so a seed repeats it."""
    from egviz.data.table import Table

    if run.method == "mc3":
        return {"edges": True}
    records = space.source is not None and isinstance(space.source.data, Table)
    hopeless = records and space.family == "essential" and len(space.names) > _MOST_FOR_CHAINS
    tolerance = 0.03 if space.approximate() else 0.015  # a step that fits a model costs far more
    return {"edges": "bootstrap" if hopeless else True, "tolerance": tolerance, "replicates": 40}


@contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """The first Ctrl-C asks the search to stop; a second does not wait for it."""
    stop = threading.Event()

    def interrupted(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _progress(notes: list[str], aside: bool) -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal. The notes wait until the search is under way, so a refusal stays one line."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    bar = bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(20),
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    unsaid = list(notes)

    def report(progress: "Progress") -> None:
        say(*unsaid, aside=aside)
        unsaid.clear()
        if not console.is_interactive:
            return
        if not bar.tasks:
            bar.add_task("", total=None)
            bar.start()
        best = f", best {progress.best_score:.2f}" if progress.best_model is not None else ""
        task = bar.tasks[0]
        task.total = None if progress.fraction is None else 1.0
        words = harmless(f"{progress.stage}: {progress.evaluated:,} models{best}")
        bar.update(task.id, description=words, completed=min(progress.fraction or 0.0, 0.999))

    try:
        yield report
    finally:
        if bar.tasks:
            bar.stop()
    say(*unsaid, aside=aside)


def _edges(result: "SearchResult") -> dict[str, Any]:
    """The search's edge probabilities or, where it had no time for them, shares among the models kept."""
    from egviz.searches.edges import EdgeTally

    if found := result.edges:
        basis, note = str(found.basis), found.description
    else:
        tally = EdgeTally()
        for scored in result.models:
            tally.add(scored.graph, scored.probability)
        found, basis = tally.probabilities(result.space.names, "enumeration"), "kept"
        note = (
            f"Weighted shares among the {len(result.models):,} models kept. They are not posterior "
            "probabilities, and tend to overstate the best model's edges."
        )
    edges = [edge._asdict() | {"likeliest": str(edge.likeliest)} for edge in found.edges]
    return {"edges": edges, "edges_basis": basis, "edges_note": note}


def _record(result: "SearchResult") -> dict[str, Any]:
    fields = ("log_marginal_likelihood", "log_score", "probability", "standard_error", "exact")
    return {
        "family": result.space.family,
        "method": result.options.method,
        "seed": result.options.seed,
        **{
            name: getattr(result, name)
            for name in ("summary", "ending", "proven", "evaluated", "seconds", "notes")
        },
        "models": [
            {"model": str(m.model), **{name: getattr(m, name) for name in fields}} for m in result.models
        ],
        "probability_note": result.probability_note,
    }


def _say_result(result: "SearchResult", show: int, weighed: dict[str, Any] | None) -> None:
    say("", result.summary, *result.notes, "")
    rows = (
        (
            str(rank),
            f"{m.log_score:.4f}" + (f" ± {m.standard_error:.3f}" if m.standard_error else ""),
            f"{m.probability:.3f}",
            model_text(m.model),
        )
        for rank, m in enumerate(result.models[:show], 1)
    )
    say_table(("rank", "log score", "probability", "model"), rows)
    say(result.probability_note)
    if weighed:
        edges = [edge for edge in weighed["edges"][:_MOST_EDGES] if edge["probability"] >= 0.005]
        say("")
        say_table(
            ("adjacent", "likeliest form"), ((f"{e['probability']:.3f}", e["likeliest"]) for e in edges)
        )
        say(weighed["edges_note"])
