"""The commands that weigh given models: `score` and `compare`."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from egviz.cli.data import DataArgument, ReadingOptions, data_record
from egviz.cli.graphs import Transposed
from egviz.cli.modelling import ModelOptions, model_text, read_model, space_record
from egviz.cli.terminal import AsJson, say, say_json
from egviz.errors import EgvizError

if TYPE_CHECKING:
    from egviz.scores.comparison import Comparison
    from egviz.scores.estimate import Estimate
    from egviz.searches.space import Space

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
    space, notes = models.space(data, text)
    model = read_model(space, text, notes, transposed)
    estimate, log_prior = _estimate(space, model, seed), space.log_prior(model) + 0.0
    say(*notes, aside=as_json)
    if as_json:
        say_json({**_model_record(space, model, estimate), **space_record(space), **data_record(data)})
        return
    say("", f"Model: {model_text(model)}")
    say(f"Log marginal likelihood: {estimate}")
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
    from egviz.graphs.difference import difference
    from egviz.scores.comparison import odds, strength

    data = reading.load(source)
    space, notes = models.space(data, first)
    g, h = (read_model(space, text, notes, transposed) for text in (first, second))
    of_g, of_h = _estimate(space, g, seed), _estimate(space, h, seed)
    step = space.compare(g, h, seed)
    assert step.estimate is not None
    value, error, prior_odds = step.estimate.value, step.estimate.standard_error, step.log_prior_odds
    evidence, apart = _evidence(step), difference(step.g, step.h)
    say(*dict.fromkeys(notes), aside=as_json)
    if as_json:
        head = {"log_bayes_factor": value, "standard_error": error, "strength": strength(value)}
        sides = {"g": _model_record(space, g, of_g), "h": _model_record(space, h, of_h)}
        rest = {"log_prior_odds": prior_odds, **sides, **space_record(space), **data_record(data)}
        changes = {name: list(map(str, edges)) for name, edges in apart._asdict().items()}
        say_json({**head, **evidence, "difference": changes | {"shd": apart.shd}, **rest})
        return
    say("", f"G: {model_text(g)}", f"H: {model_text(h)}", *[str(apart)] * bool(apart.shd), "")
    if conflict := step.conflict:
        better = f" This table suits --score {conflict.better} better." * bool(conflict.better)
        say(f"{conflict.headline or 'The evidence conflicts'}. {conflict.why}{better}")
    elif abs(value) < 1e-9:
        say("The data are as likely under H as under G.")
    else:
        winner, loser = "HG" if value > 0 else "GH"
        say(
            f"The data favour {winner}: {strength(value)} evidence. They are {odds(value)} times as likely "
            f"as under {loser}."
        )
    say(f"Log Bayes factor of H against G: {step.estimate}")
    if prior_odds:
        say(f"Log posterior odds, with the model prior: {value + prior_odds:.4f}")
    if step.tests:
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
        "exact": estimate.exact,
        "log_score": estimate.value + space.log_prior(model),
    }


def _evidence(step: "Comparison") -> dict[str, Any]:
    from egviz.plots.formulas import cancelled_text

    tests = [
        {"a": t.a, "b": t.b, "given": sorted(t.given), "statement": str(t), "asserted": t.asserted}
        | {"log_bayes_factor": step.part(t)}
        for t in step.tests
    ]
    formula, classical = cancelled_text(step) if step.factorised else None, step.classical_test
    found = {"tests": tests, "formula": formula, "classical_test": classical and asdict(classical)}
    return found | {"conflict": step.conflict and step.conflict._asdict()}
