"""The `search` command."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from egviz.cli.data import DataArgument, ReadingOptions, data_record
from egviz.cli.modelling import ModelOptions, model_text, read_model, space_record
from egviz.cli.terminal import AsJson, complain, harmless, say, say_json, say_table

if TYPE_CHECKING:
    from egviz import checked
    from egviz.families.result import SearchResult
    from egviz.searches.run import Progress

_STATUS = {"stopped": 130, "failed": 1}
_MOST_EDGES = 30


@dataclass(frozen=True)
class RunOptions:
    heading = "The search"

    chosen: dict[str, Any]

    @staticmethod
    def declared() -> list["checked.Option"]:
        from egviz.families.family import every_method, every_option

        options = every_option()
        options["method"] = options["method"]._replace(labels={m.key: m.title for m in every_method()})
        return [each for name, each in options.items() if name != "part_models"]


def search(
    source: DataArgument,
    run: RunOptions,
    models: ModelOptions,
    reading: ReadingOptions,
    show: Annotated[int, Option(min=1, help="How many models to print; --json prints all.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Search for the best models. Ctrl-C stops, and prints the best so far."""
    from egviz.families.search import search
    from egviz.searches.method import SearchOptions

    choices = dict(run.chosen)
    SearchOptions(**choices)  # refuse a bad option before the wait for a large file
    data = reading.load(source)
    space, notes = models.space(data)
    if "start" in choices:
        choices["start"] = read_model(space, choices["start"], notes)
    with _interruptible() as stop, _progress(notes, as_json) as report:
        result = search(space, progress=report, stop=stop, **choices)

    if as_json:
        say(result.summary, *result.notes, aside=True)
        say_json({**_record(result), **data_record(data)})
    else:
        _say_result(result, show)
    if result.ending == "failed":
        complain("The search was cut short, so its results are partial.")
    raise Exit(_STATUS.get(result.ending, 0))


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


def _record(result: "SearchResult") -> dict[str, Any]:
    fields = (
        "log_marginal_likelihood",
        "log_score",
        "log_bayes_factor",
        "probability",
        "standard_error",
        "exact",
    )
    edges = result.known_edges
    return {
        **space_record(result.space),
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
        "edges": edges and [edge._asdict() | {"likeliest": str(edge.likeliest)} for edge in edges.edges],
        "edges_in_doubt": edges and [doubt._asdict() for doubt in edges.doubts],
        "traces": edges and [trace._asdict() for trace in edges.traces],
        "edges_basis": edges and edges.basis,
        "edges_note": edges and edges.description,
    }


def _say_result(result: "SearchResult", show: int) -> None:
    from egviz.searches.posterior import edge_name

    say("", result.summary, *result.notes, "")
    enumerated, prior = result.best.probability is not None, result.space.log_prior
    odds = [prior(m.model) - prior(result.best.model) for m in result.models[:show]]
    rows = (
        (
            str(rank),
            f"{m.log_score:.4f}" + (f" ± {m.standard_error:.3f}" if m.standard_error else ""),
            f"{m.log_bayes_factor:z.4f}",
            *[f"{odds[rank - 1]:z.4f}"] * any(odds),
            *([f"{m.probability:.3f}"] if enumerated else []),
            model_text(m.model),
        )
        for rank, m in enumerate(result.models[:show], 1)
    )
    optional = *["log prior odds"] * any(odds), *["probability"] * enumerated
    say_table(("rank", "log score", "log Bayes factor", *optional, "model"), rows)
    say(result.probability_note)
    if edges := result.known_edges:
        likely = (edge for edge in edges.edges[:_MOST_EDGES] if edge.weight >= 0.005)
        say("")
        say_table(("adjacent", "likeliest form"), ((f"{e.weight:.3f}", str(e.likeliest)) for e in likely))
        if edges.doubts:
            say("")
            doubts = ((doubt.range, edge_name(*doubt[:3])) for doubt in edges.doubts[:_MOST_EDGES])
            say_table(("range", "in doubt"), doubts)
        say(edges.description)
