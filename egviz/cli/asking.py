"""The commands that ask a graph something: `test`, `fit`, `query` and `effect`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from egviz.cli.data import DataArgument, Many, ReadingOptions, data_record
from egviz.cli.graphs import Transposed
from egviz.cli.groups import listed
from egviz.cli.modelling import GraphOptions
from egviz.cli.terminal import AsJson, say, say_json, say_table
from egviz.errors import EgvizError, decimals, listing, number

if TYPE_CHECKING:
    from egviz.data.covariance import Data
    from egviz.graphs.mixed import MixedGraph
    from egviz.questions.fitted import Fitted

GraphArgument = Annotated[str, Argument(metavar="GRAPH", help="A file, or text such as 'a -> b; b -- c'.")]
Latent = Annotated[Many, Option(metavar="NAMES", help="Vertices to take as unobserved.")]
SEARCH, _MOST_ROWS = "search", 15


def _graph(text: str, transposed: bool, latent: Many, notes: list[str]) -> "MixedGraph":
    from egviz.formats.graphs.files import graph_argument

    if (found := graph_argument(text, transposed)).convention:
        notes.append(found.reading)
    return found.graph.marked(listed(latent), "unobserved")


def _read(data: "Data") -> list[str]:
    from egviz.formats.data import data_lines

    return data_lines(data)


def test(
    source: DataArgument,
    text: GraphArgument,
    models: GraphOptions,
    reading: ReadingOptions,
    held_out: Annotated[
        bool, Option("--held-out", help="Also predict unseen rows, beside the empty and the best graph.")
    ] = False,
    latent: Latent = None,
    transposed: Transposed = False,
    as_json: AsJson = False,
) -> None:
    """Test each independence that a graph implies, worst first."""
    from egviz.questions import prediction
    from egviz.questions.local_tests import check, repairs, score_of

    space, notes = models.space(data := reading.load(source))
    graph, score, knowledge = (
        _graph(text, transposed, latent, notes),
        score_of(space),
        models.known(data.names),
    )
    found = check(graph, score)
    offers = repairs(graph, found.refuted[0].statement, score, knowledge) if found.refuted else []
    mended = next(iter(offers), None)
    predicted = prediction.held_out(graph, data, **models.chosen, knowledge=knowledge) if held_out else None
    say(*notes, aside=as_json)
    if as_json:
        gains = predicted and {
            name: getattr(predicted, name)._asdict() for name in ("graph", "best", "shortfall")
        }
        edit = mended and {
            "edge": str(mended.edge),
            "graph": str(mended.graph),
            "log_bayes_factor": mended.bayes_factor.value,
        }
        tests = found.to_pandas().assign(refuted=[each.refuted for each in found.tests]).to_dict("records")
        say_json({"tests": tests, "repair": edit, "held_out": gains, **data_record(data)})
        return
    say("", found.headline)
    if shown := found.tests[:_MOST_ROWS]:
        say("")
        rows = ([*each.figures, f"{each.statement}{' (refuted)' * each.refuted}"] for each in shown)
        say_table(["effect size", "log BF against it", "corrected p", "implication"], rows)
    if found.total > len(shown):
        say(f"There are {found.total - len(shown):,} more; --json lists them.")
    if mended:
        say("", f"To mend the worst: add {mended.edge}, for a log Bayes factor of {mended.bayes_factor}.")
        say(*(f"Or add {each.edge}, for {each.bayes_factor}." for each in offers[1:]))
    if predicted:
        say("", str(predicted))


def _fitted(data: "Data", graph: "MixedGraph", models: GraphOptions) -> "Fitted":
    from egviz.graphs.theory import observed_names
    from egviz.questions.prediction import fit

    options = models.only("ess", "binned")
    return fit(graph, data.select(observed_names(graph)), knowledge=models.known(data.names), **options)


def fit(
    source: DataArgument,
    text: GraphArgument,
    models: GraphOptions,
    reading: ReadingOptions,
    latent: Latent = None,
    transposed: Transposed = False,
    as_json: AsJson = False,
) -> None:
    """Give each variable's parameters given its parents, with 95% intervals."""
    notes = _read(data := reading.load(source))
    table = _fitted(data, _graph(text, transposed, latent, notes), models).to_pandas()
    say(*notes, aside=as_json)
    if as_json:
        say_json({"parameters": table.to_dict("records"), **data_record(data)})
        return
    rows = [
        [*row[:3], *(number(x, decimals(row[5] - row[4]) + 1) for x in row[3:6]), f"{row[-1]:,}"]
        for row in table.to_numpy().tolist()
    ]
    say("")
    say_table([*table.columns[:6], "rows"], rows, left=3)


def _values(texts: Many, option: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in texts or ():
        name, sign, value = (part.strip() for part in text.partition("="))
        if not (name and sign and value):
            raise EgvizError(f"{option} takes NAME=VALUE, once for each variable, not {text}.")
        if values.setdefault(name, value) != value:
            raise EgvizError(f"{option} has two values for {name}.")
    return values


def query(
    source: DataArgument,
    text: GraphArgument,
    target: Annotated[str, Argument(help="The variable to predict.")],
    models: GraphOptions,
    reading: ReadingOptions,
    given: Annotated[Many, Option(metavar="NAME=VALUE", help="What is seen; repeat the option.")] = None,
    do: Annotated[
        Many, Option(metavar="NAME=VALUE", help="What is set from outside; repeat the option.")
    ] = None,
    latent: Latent = None,
    transposed: Transposed = False,
    as_json: AsJson = False,
) -> None:
    """Give a variable's distribution under evidence or an intervention.

    Name one BIF file as both DATA and GRAPH to use its own probabilities.
    """
    from egviz.formats.graphs.files import graph_argument

    values, notes = (
        (_values(given, "--given"), _values(do, "--do")),
        ["From the network's own probabilities."],
    )
    record = {}
    if not (model := graph_argument(text).network if text == str(source) else None):
        notes = _read(data := reading.load(source))
        record = data_record(data) if as_json else {}
    found = (model or _fitted(data, _graph(text, transposed, latent, notes), models)).distribution(
        target, *values
    )
    say(*notes, aside=as_json)
    if as_json:
        question = {"target": target, "given": found.given, "do": found.do}
        say_json(
            {
                **question,
                "distribution": found.to_pandas().to_dict(),
                "standard_error": found.standard_error,
                "leeway": found.leeway,
                **record,
            }
        )
    else:
        say("", str(found))


def effect(
    source: DataArgument,
    text: Annotated[
        str, Argument(metavar="GRAPH", help=f"A file or text, or `{SEARCH}` to average over the posterior.")
    ],
    models: GraphOptions,
    reading: ReadingOptions,
    x: Annotated[str | None, Argument(help="The exposure; by default the graph's.")] = None,
    y: Annotated[str | None, Argument(help="The outcome; by default the graph's.")] = None,
    adjust: Annotated[
        Many, Option(metavar="NAMES", help="Adjust for these, and not for the graph's choice.")
    ] = None,
    contrast: Annotated[
        Many, Option(metavar="FROM,TO", help="The two levels or values of X to compare.")
    ] = None,
    level: Annotated[str | None, Option(help="The level of Y whose probability is the outcome.")] = None,
    latent: Latent = None,
    transposed: Transposed = False,
    as_json: AsJson = False,
) -> None:
    """Give the total effect of X on Y, and what to adjust for."""
    from egviz.families.search import search
    from egviz.graphs.adjustment import some_minimal_sets
    from egviz.questions import effects
    from egviz.questions.contrasts import contrast_of

    notes, sets = _read(data := reading.load(source)), list[tuple[str, ...]]()
    options: dict[str, Any] = {
        "adjust": adjust and listed(adjust),
        "levels": listed(contrast) or None,
        "level": level,
    }
    if text == SEARCH:
        if x is None or y is None:
            raise EgvizError("A search marks no exposure or outcome, so name both.")
        contrast_of(data, x, y, options["levels"], level)  # a slip is refused before the search
        space, notes = models.space(data)
        found = effects.effect(search(space), data, x, y, latent=listed(latent), **options)
    else:
        models.only()
        graph, knowledge = _graph(text, transposed, latent, notes), models.known(data.names)
        found = effects.effect(graph, data, x, y, knowledge=knowledge, **options)
        sets = some_minimal_sets(knowledge.directed(graph) if knowledge else graph, x, y)
    say(*notes, aside=as_json)
    if as_json:
        alternatives = [
            each._asdict()
            | {
                "adjust": None if each.adjust is None else sorted(each.adjust),
                "arrows": list(map(str, each.arrows)),
            }
            for each in found.alternatives
        ]
        head = {name: getattr(found, name) for name in ("identified", "estimate", "interval", "assumptions")}
        say_json(
            {
                **found.contrast._asdict(),
                **head,
                "alternatives": alternatives,
                "minimal_sets": sets,
                **data_record(data),
            }
        )
        return
    say("", found.headline, *found.details)
    if sets:
        say(
            "Minimal adjustment sets, the most efficient first:",
            *(f"  {listing(each, 50) or '(nothing)'}" for each in sets),
        )
    say(found.assumptions)
