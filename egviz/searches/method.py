"""What a search method is, the options that all of them take, and choosing one for a space."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from pydantic import ConfigDict

from egviz.checked import Checked, option
from egviz.errors import EgvizError, inapplicable
from egviz.searches.posterior import Convergence, EdgeProbabilities, Posterior
from egviz.searches.run import Interrupted, Run
from egviz.searches.space import Space

# An option that `needs` one of these has no effect without it.
CHAINS, EDGE_CHAINS = "MC³ or edge probabilities by chains", "edge probabilities by chains"
BOOTSTRAP, RESCORING = "a bootstrap of the edges", "approximate scores"


class SearchOptions(Checked):
    """The options that every method takes, and the base of each method's own `Options`.

    Further keywords are a method's own, and are checked by the search. A space may have other defaults.

    >>> egviz.search("heads", options=egviz.SearchOptions(method="moss", q=0)).options.q
    0.0
    """

    model_config = ConfigDict(extra="allow")
    samples: ClassVar[bool] = False
    """Whether the method itself runs chains."""

    method: str = option("auto", "Method", "The search algorithm.", in_app=False)
    seconds: float | None = option(
        None, "Time limit in seconds", "For the search, the rescoring and the edges together.", gt=0
    )
    max_models: int | None = option(
        None, "Models to evaluate", "A model counts each time it is met. A seed repeats such a run.", ge=1
    )
    seed: int = option(0, "Seed", "The same seed gives the same search.", ge=0)
    start: str | None = option(None, "Start", "The model to start from, if not the simplest.", in_app=False)
    top: int = option(250, "Models kept", "How many of the best to return.", ge=1, le=100_000, in_app=False)
    finalists: int = option(20, "Finalists", "How many to rescore accurately.", ge=0, needs=RESCORING)
    c: float = option(
        0.1, "c", "Occam's window M(c) holds the models at least c times as probable as the best.", gt=0, le=1
    )
    edges: Literal[False, True, "chains", "bootstrap"] = option(
        False, "Edges", "Go on to weigh each edge: by the best means, or by the one named.", in_app=False
    )
    chains: int = option(4, "Chains", "After the first, they start at random.", ge=1, le=1000, needs=CHAINS)
    jumps: bool = option(True, "Jumps", "MC³'s chains also jump between the best models known.", needs=CHAINS)
    tolerance: float = option(
        0.005, "Tolerance", "Chains stop at this standard error of any edge.", gt=0, le=0.05, needs=CHAINS
    )
    chain_steps: int | None = option(
        None, "Chain steps", "A fixed length for each chain that weighs edges.", ge=1, needs=EDGE_CHAINS
    )
    replicates: int = option(100, "Resamples", "The bootstrap's size.", ge=2, le=100_000, needs=BOOTSTRAP)
    workers: int | None = option(
        None, "Workers", "Local processes, if not one per core once that pays.", ge=1, le=256, in_app=False
    )
    scheduler: str | None = option(None, "Scheduler", "A Dask scheduler to use instead.", in_app=False)
    part_models: tuple[int, ...] = option(
        (), "Parts", "For a replay: how far each parallel run had got when it was stopped.", in_app=False
    )

    @property
    def budgeted(self) -> bool:
        return self.seconds is not None or self.max_models is not None

    def over(self, defaults: Mapping[str, Any]) -> Self:
        """These options, with a space's `defaults` for those left unset."""
        # A budget of the user's replaces the space's, or a seed might not reproduce the run.
        lifted: dict[str, Any] = {"seconds": None, "max_models": None} if self.budgeted else {}
        known: dict[str, Any] = {name: value for name, value in defaults.items() if name in self.declared()}
        return type(self)(**known | lifted | self.given())

    def in_force(self, exact: bool) -> dict[str, Any]:
        """The options that bear on a search of a space whose scores are `exact`, or are not."""
        chains = self.edges in (True, "chains")
        met = {"": True, CHAINS: chains or self.samples, EDGE_CHAINS: chains, RESCORING: not exact}
        met[BOOTSTRAP] = self.edges in (True, "bootstrap")
        return {name: getattr(self, name) for name, each in self.declared().items() if met[each.needs]}


T = TypeVar("T")
Steps = Generator[object, None, T]
"""Work that yields its steps, so that a race or a lesson can take it a little at a time, and returns a T."""


@dataclass(frozen=True)
class Findings:
    """What a method learnt, besides the models that it scored.

    :param proven: Whether no model of the space has a higher search score than the best found.
    :param log_evidence: The log of the sum of exp(log_score) over the whole space, if that is known.
    :param posterior, convergence: The posterior, and how well the chains behind it agree.
    :param path: The models on the way to the best.
    :param notes: Sentences for the user.
    :param unsettled: Where chains agree only in part: the probabilities of the edges, with those in doubt.

    >>> egviz.Findings(notes=["It went well."]).proven
    False
    """

    proven: bool = False
    log_evidence: float | None = None
    posterior: Posterior[Any] | None = None
    convergence: Convergence | None = None
    path: Sequence[Any] = ()
    notes: Sequence[str] = ()
    unsettled: EdgeProbabilities | None = None
    _visits: Posterior[Any] | None = None
    """The models behind `unsettled`, until those edges are reweighed by accurate scores."""


class Method(ABC):
    """A search algorithm. A subclass sets `key`, `title` and `description`, and defines `run`.

    It may declare `Options`, a subclass of `SearchOptions` with fields of its own.

    >>> egviz.METHODS["sss"].Options.declared()["temperature"].default
    1.0
    """

    key: ClassVar[str]
    title: ClassVar[str]
    description: ClassVar[str] = ""
    Options: ClassVar[type[SearchOptions]] = SearchOptions
    ignores: ClassVar[tuple[str, ...]] = ()  # settings of the family that have no effect on it
    keeps: ClassVar[int] = 250
    """How many of the best models it works with, however few the user asks for."""

    @abstractmethod
    def run(self, run: Run[Any], start: Any, options: Any, rng: np.random.Generator) -> Any:
        """Search `run.space` from `start`, scoring models through `run`. Return `Findings`, or None.

        It may be a generator of its steps, which lets it take turns in a race.
        """

    def racing(self, max_models: int) -> Mapping[str, Any]:
        """Options under which it spends the whole budget of a race."""
        return {}


METHODS: dict[str, Method] = {}
"""The methods that search any family, by the key that `method=` takes. A family may have its own too.

>>> egviz.METHODS["mc3"].title
'MC³'
"""


def stepped(work: T | Steps[T]) -> Steps[T]:
    """Work that may or may not have steps."""
    return (yield from work) if isinstance(work, Generator) else work


def finished(steps: Steps[T]) -> T:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        value: T = end.value
        return value


def methods_of(own: Sequence[Method]) -> dict[str, Method]:
    """The methods of a family or a space: its `own`, and the general ones that those do not replace."""
    mine = {method.key: method for method in own}
    return mine | METHODS | mine


def resolved(space: Space[Any], options: SearchOptions | None = None, **keywords: Any) -> SearchOptions:
    """The method's `Options`, with the space's defaults. A keyword that would have no effect is refused."""
    given = (options.given() if isinstance(options, SearchOptions) else dict(options or {})) | keywords
    key, offered = given.setdefault("method", "auto"), methods_of(space.methods)
    if key not in offered:
        raise EgvizError(
            f"The {space.family} family has no method named {key}. Its methods are {', '.join(offered)}."
        )
    declared = offered[key].Options.declared()
    for name in given.keys() - declared.keys():
        raise inapplicable(name, f"the method {key} in the {space.family} family")
    found = offered[key].Options(**given).over(space.defaults(key))
    for name in keywords.keys() - found.in_force(space.exact).keys():
        raise inapplicable(name, f"this search, as it needs {declared[name].needs}")
    if keywords.get("chains") == 1 and not found.samples:
        raise EgvizError("Edge probabilities need at least two chains, to see whether they agree.")
    return found


def start_of(space: Space[T], options: SearchOptions) -> T:
    return space.empty() if options.start is None else space.parse(options.start)


def method_steps(run: Run[T], start: T, options: SearchOptions) -> Steps[Findings]:
    """Run a method until it ends or is interrupted."""
    method, rng = methods_of(run.space.methods)[options.method], np.random.default_rng(options.seed)
    with suppress(Interrupted):
        run.space.prepare(run.load)
        found = yield from stepped(method.run(run, start, options, rng))
        return found if isinstance(found, Findings) else Findings()
    return Findings()
