"""The commands that weigh given models: `score` and `compare`."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from egviz.cli.graphs import Transposed
from egviz.cli.modelling import ModelOptions, accuracy, model_text, read_model
from egviz.cli.reading import DataArgument, ReadingOptions, data_record
from egviz.cli.terminal import AsJson, say, say_json
from egviz.errors import EgvizError

if TYPE_CHECKING:
    from egviz.scores.comparison import Comparison
    from egviz.searches.space import Estimate, Space

_MODEL = "A file, or text such as 'A -- B', '[AB][BC]' or 'y ~ a + b'."
_MOST_TESTED = 20
Seed = Annotated[int, Option(min=0, help="The seed of a Monte Carlo estimate.")]


def score(
    source: DataArgument,
    text: Annotated[str, Argument(metavar="MODEL", help=_MODEL)],
    models: ModelOptions,
    reading: ReadingOptions,
    seed: Seed = 0,
    transposed: Transposed = False,
    as_json: AsJson = False,
) -> None:
    """Give one model's log marginal likelihood. Variables that it leaves out are isolated."""
    data = reading.load(source)
    space, notes = models.for_model(text).space(data)
    model = read_model(space, text, notes, transposed)
    estimate, log_prior = _estimate(space, model, seed), space.log_prior(model) + 0.0
    say(*notes, aside=as_json)
    if as_json:
        say_json({**_model_record(space, model, estimate), "family": space.family, **data_record(data)})
        return
    say("", f"Model: {model_text(model)}")
    say(f"Log marginal likelihood: {estimate.value:.4f} ({accuracy(estimate.standard_error)})")
    if log_prior:
        say(f"Log score, with the log prior of {log_prior:.4f}: {estimate.value + log_prior:.4f}")


def compare(
    source: DataArgument,
    first: Annotated[str, Argument(metavar="G", help=_MODEL)],
    second: Annotated[str, Argument(metavar="H", help="The model to weigh against G.")],
    models: ModelOptions,
    reading: ReadingOptions,
    seed: Seed = 0,
    transposed: Transposed = False,
    as_json: AsJson = False,
) -> None:
    """Give the Bayes factor of H against G, and the independence tests inside it."""
    from egviz.scores.comparison import odds, strength

    data = reading.load(source)
    space, notes = models.for_model(first).space(data)
    g, h = (read_model(space, text, notes, transposed) for text in (first, second))
    of_g, of_h = _estimate(space, g, seed), _estimate(space, h, seed)
    a, b = of_g.standard_error, of_h.standard_error
    error = None if a is None or b is None else math.hypot(a, b)
    step = _comparison(space, g, h) if error == 0 else None
    value = of_h.value - of_g.value if step is None else step.log_bayes_factor or 0.0
    prior_odds = space.log_prior(h) - space.log_prior(g)
    evidence = _evidence(step)
    say(*dict.fromkeys(notes), aside=as_json)
    if as_json:
        head = {"log_bayes_factor": value, "standard_error": error, "strength": strength(value)}
        sides = {"g": _model_record(space, g, of_g), "h": _model_record(space, h, of_h)}
        rest = {"log_prior_odds": prior_odds, **sides, "family": space.family, **data_record(data)}
        say_json({**head, **evidence, **rest})
        return
    say("", f"G: {model_text(g)}", f"H: {model_text(h)}", "")
    if abs(value) < 1e-9:
        say("The data are as likely under H as under G.")
    else:
        winner, loser = "HG" if value > 0 else "GH"
        say(
            f"The data favour {winner}: {strength(value)} evidence. They are {odds(value)} times as likely "
            f"as under {loser}."
        )
    say(f"Log Bayes factor of H against G: {value:.4f} ({accuracy(error)})")
    if prior_odds:
        say(f"Log posterior odds, with the model prior: {value + prior_odds:.4f}")
    if step and step.tests:
        _say_evidence(step, evidence)


def _say_evidence(step: "Comparison", evidence: dict[str, Any]) -> None:
    if len(step.tests) <= _MOST_TESTED:
        say(f"Bayes factor = {evidence['formula']}")
    say("", "Independences, each with its part of the log Bayes factor:")
    for test in evidence["tests"][:_MOST_TESTED]:
        verb = "imposes" if test["asserted"] else "drops"
        say(f"  H {verb} {test['statement']}: {test['log_bayes_factor']:+.4f}")
    if len(step.tests) > _MOST_TESTED:
        say(f"  There are {len(step.tests) - _MOST_TESTED:,} more; --json lists them.")
    if step.classical_test:
        say(f"Classical test of the smaller model: {step.classical_test}")
    else:
        say("Neither model lies within the other, so no one classical test compares them.")


def _estimate(space: "Space[Any]", model: Any, seed: int) -> "Estimate":
    estimate = space.estimate(model, seed)
    if not math.isfinite(estimate.value):
        raise EgvizError(f"The model {model} cannot be scored on this data.")
    return estimate


def _model_record(space: "Space[Any]", model: Any, estimate: "Estimate") -> dict[str, Any]:
    return {
        "model": str(model),
        "log_marginal_likelihood": estimate.value,
        "standard_error": estimate.standard_error,
        "exact": estimate.standard_error == 0,
        "log_score": estimate.value + space.log_prior(model),
    }


def _comparison(space: "Space[Any]", g: Any, h: Any) -> "Comparison | None":
    """The Bayes factor as a product of independence tests, for exact scores of essential graphs."""
    from egviz.graphs.conditions import is_essential
    from egviz.scores.comparison import compare
    from egviz.searches.families import make_space

    graphs = space.graph(g), space.graph(h)
    if space.source is None or space.family == "regression" or not all(map(is_essential, graphs)):
        return None
    _, data, settings = space.source
    settings = settings.changed(binned=space.source.prior_setting == "ess", knowledge=None)
    essential: Any = space if space.family == "essential" else make_space("essential", data, settings)
    return compare(*graphs, essential.score)


def _evidence(step: "Comparison | None") -> dict[str, Any]:
    from egviz.plots.formulas import cancelled_text

    if step is None or step.score is None:
        return {"tests": [], "formula": None, "classical_test": None}
    f, tests = step.score.log_marginal, []
    for test in step.tests:
        a, b, given = (step.g.mask(names) for names in ([test.a], [test.b], test.given))
        part = f(given | a) + f(given | b) - f(given) - f(given | a | b)
        names = {"a": test.a, "b": test.b, "given": sorted(test.given), "statement": str(test)}
        tests.append(
            {**names, "asserted": test.asserted, "log_bayes_factor": part if test.asserted else -part}
        )
    classical = step.classical_test
    return {
        "tests": tests,
        "formula": cancelled_text(step),
        "classical_test": classical and asdict(classical),
    }
