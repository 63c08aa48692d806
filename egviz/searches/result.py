"""A search from start to end: run the method, rescore its finalists, and weigh the edges if asked to."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Self

from egviz.errors import EgvizError, inapplicable
from egviz.graphs.mixed import MixedGraph
from egviz.runtime.pools import Workers
from egviz.runtime.worker import Signal
from egviz.scores.estimate import Estimate
from egviz.searches.method import Findings, SearchOptions, finished, method_steps, methods_of, start_of
from egviz.searches.posterior import EdgeProbabilities
from egviz.searches.rescoring import rescored, reweighed
from egviz.searches.run import Ending, Interrupted, Kept, Point, Progress, Run
from egviz.searches.space import M, Space
from egviz.searches.uncertainty import weigh_edges

Report = Callable[[Progress], object]
KNOWN = 250


class ScoredModel(Generic[M]):
    """One model of a result.

    :param space, kept: Where `model` and `graph` come from. They are built when they are first looked at.
    :param probability: Its posterior probability if every model was scored, and otherwise None.
    :param accuracy: Gives `estimate`, the `log_marginal_likelihood`, its `standard_error` and method.
    :param best: The best model, or the Bayes factor against it, for `bayes_factor` and `log_bayes_factor`.

    >>> second = egviz.search("rochdale").models[1]
    >>> round(second.log_score, 2), round(second.log_bayes_factor, 2), second.probability
    (-2685.8, -0.02, None)
    """

    def __init__(
        self,
        space: Space[M],
        kept: Kept[M],
        probability: float | None,
        accuracy: Estimate,
        best: ScoredModel[M] | Estimate,
    ) -> None:
        self._space, self._kept, self._accuracy, self._best = space, kept, accuracy, best
        self.log_score, self.probability = kept.log_score, probability
        self.standard_error, self.exact = accuracy.standard_error, accuracy.exact

    @property
    def model(self) -> M:
        return self._kept.model

    @cached_property
    def graph(self) -> MixedGraph:
        return self._space.graph(self.model)

    @cached_property
    def log_marginal_likelihood(self) -> float:
        return self.log_score - self._space.log_prior(self.model)

    @property
    def estimate(self) -> Estimate:
        return replace(self._accuracy, value=self.log_marginal_likelihood)

    @property
    def bayes_factor(self) -> Estimate:
        return self._best if isinstance(self._best, Estimate) else self.estimate - self._best.estimate

    @property
    def log_bayes_factor(self) -> float:
        return self.bayes_factor.value

    def __repr__(self) -> str:
        return f"<{self.model}: log score {self.log_score:.4f}, log Bayes factor {self.log_bayes_factor:.4f}>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Outcome(Findings):
    """The fields of a `SearchResult`, which describes them."""

    space: Space[Any]
    options: SearchOptions
    replay_options: SearchOptions
    models: tuple[ScoredModel[Any], ...]
    evaluated: int
    seconds: float
    ending: Ending
    rescored: bool
    search_scores: tuple[float, ...]
    curve: tuple[Point, ...]
    bootstrap: EdgeProbabilities | None = None
    _best_known: tuple[ScoredModel[Any], ...] = ()
    """What chains start from and jump among. Unlike `models`, it is the same for every `top`."""

    @classmethod
    def of(
        cls,
        space: Space[Any],
        options: SearchOptions,
        report: Report | None = None,
        stop: Signal | None = None,
    ) -> Self:
        """Search under options that are resolved for the space."""
        start, keeps = start_of(space, options), methods_of(space.methods)[options.method].keeps
        # The later stages need their part of a time limit.
        share = (0.7 if options.finalists and not space.exact else 1.0) * (0.4 if options.edges else 1.0)
        top = max(options.top, options.finalists, keeps, KNOWN)
        seconds = options.seconds and options.seconds * share
        run = Run(space, top, options.max_models, seconds, stop, report)
        run.part_models = options.part_models
        with closing(_workers(space, options)) as run.workers:
            return cls._concluded(run, finished(method_steps(run, start, options)), start, options)

    @classmethod
    def _concluded(cls, run: Run[M], found: Findings, start: M, options: SearchOptions) -> Self:
        space, ending = run.space, run.ending or "finished"
        replay = dict[str, Any](seconds=None, workers=None, scheduler=None, part_models=run.part_models)
        if ending not in ("finished", "work"):
            replay["max_models"] = max(run.evaluated, 1)
        elif options.seconds is not None:
            replay["max_models"] = run.evaluated + 1
        if not (run.evaluated or run.ending):
            raise EgvizError(f"The method {options.method} scored no model. It must do that through its run.")
        if not run.ranked():
            run.keep(start, space.log_score(start))
        if not (ranked := run.ranked()):
            raise EgvizError("No model that the search met could be scored.")
        run.lift_budget()

        def left(share: float) -> float | None:
            return options.seconds and max(options.seconds - run.elapsed, 0.0) * share

        finalists = rescored(run, ranked, options, left(0.3 if options.edges else 1.0))
        try:
            found = reweighed(run, found, [kept.model for kept, known in finalists if known], options.seed)
        except Interrupted:
            finalists = []
        models, bootstrap = _final_models(space, ranked, finalists, found.log_evidence, options), None
        estimates = [known for _, known in finalists]
        if (failed := estimates.count(None)) and any(estimates):
            note = f"{failed} of the finalists could not be scored accurately and are left out."
            found = replace(found, notes=[*found.notes, note])
        replay["finalists"] = options.finalists if space.exact else len(estimates) * any(estimates)
        if options.edges:
            found, bootstrap, how = weigh_edges(
                run,
                found,
                (m.model for m in models[:KNOWN]),
                options.changed(finalists=replay["finalists"]),
                left(1.0),
            )
            replay |= how
        stopped = run.stop is not None and run.stop.is_set()
        notes = (*found.notes, *filter(None, [run.failure]))
        outcome = cls(
            **vars(replace(found, path=tuple(found.path), notes=notes)),
            space=space,
            options=options,
            replay_options=options.changed(**replay),
            models=models[: options.top],
            _best_known=models[:KNOWN],
            evaluated=run.evaluated,
            seconds=run.elapsed,
            ending="failed" if run.failure else "stopped" if stopped else ending,
            rescored=any(estimates),
            search_scores=tuple(kept.log_score for kept in ranked[: options.top]),
            curve=run.whole_curve(),
            bootstrap=bootstrap,
        )
        return outcome._bettered(run)

    def with_edges(
        self, *, progress: Report | None = None, stop: Signal | None = None, **choices: Any
    ) -> Self:
        """The same result with its `edges`. `choices` are options for those."""
        options = self.options.changed(**{"edges": True, "seconds": None} | choices)
        read = {name for name in options.in_force(True) if options.declared()[name].needs}
        for name in choices.keys() - read - {"edges", "seconds", "seed", "workers", "scheduler"}:
            raise inapplicable(name, "these edge probabilities")
        options = options.changed(finalists=self.replay_options.finalists)
        run = Run(self.space, max(options.top, KNOWN), stop=stop, report=progress)
        known = Findings(notes=self.notes)
        if options.samples or (self.posterior and self.posterior.basis == "enumeration"):
            known = replace(known, posterior=self.posterior, convergence=self.convergence)
            known = replace(known, unsettled=self.unsettled)
        best = [scored.model for scored in self._best_known or self.models[:KNOWN]]
        with closing(_workers(self.space, options)) as run.workers:
            found, bootstrap, how = weigh_edges(run, known, best, options, options.seconds)
        outcome = replace(
            self,
            posterior=found.posterior,
            convergence=found.convergence,
            unsettled=found.unsettled,
            bootstrap=bootstrap,
            notes=(*found.notes, *filter(None, [run.failure])),
            replay_options=self.replay_options.changed(**how),
        )
        return outcome._bettered(run)

    def _bettered(self, run: Run[Any]) -> Self:
        """Chains can meet a better model than the search. `auto` takes it; a named method keeps its own."""
        if not self.space.exact or (lead := run.best_score - self.models[0].log_score) < 1e-3:
            return self
        note = f"The chains met a model whose log score is {lead:,.2f} above the search's best"
        if self.options.method != "auto":
            return replace(self, notes=(*self.notes, f"{note}."))
        for scored in self._best_known or self.models:
            run.keep(scored.model, scored.log_score)
        models = _final_models(self.space, run.ranked(), [], None, self.options)
        notes = (*self.notes, f"{note}, and it now heads the list.")
        return replace(self, models=models[: self.options.top], _best_known=models[:KNOWN], notes=notes)


def _workers(space: Space[Any], options: SearchOptions) -> Workers:
    # A worker cannot import a class that a script or notebook defined.
    method = methods_of(space.methods)[options.method]
    parts = space, space.subsets, space.problem and space.problem.family, method
    local = options.scheduler is None and any(type(part).__module__ == "__main__" for part in parts)
    return Workers(space, 1 if local else options.workers, options.scheduler)


def _final_models(
    space: Space[M],
    ranked: Sequence[Kept[M]],
    finalists: Sequence[tuple[Kept[M], Estimate | None]],
    log_evidence: float | None,
    options: SearchOptions,
) -> tuple[ScoredModel[M], ...]:
    """The models of the result, all of one accuracy. No number depends on how many are asked for."""
    plain = Estimate(0.0, 0.0 if space.exact and not space.approximate else None)
    scored = [(kept, plain) for kept in ranked[: max(options.top, KNOWN)]]
    if accurate := [(kept, found) for kept, found in finalists if found]:
        scored = [
            (Kept.of(k.key, found.value + space.log_prior(k.model), k.model), found) for k, found in accurate
        ]
        scored.sort(key=lambda pair: -pair[0].log_score)
    models: list[ScoredModel[M]] = []
    for kept, accuracy in scored:
        best: ScoredModel[M] | Estimate = models[0] if models else Estimate(0.0)
        if models and accurate:
            best = space.bayes_factor(models[0].model, kept.model, options.seed)
            best = replace(best, value=accuracy.value - scored[0][1].value)
        share = None if log_evidence is None else math.exp(min(kept.log_score - log_evidence, 0.0))
        models.append(ScoredModel(space, kept, share, accuracy, best))
    return tuple(models)
