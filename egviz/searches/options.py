"""How a search is run: the options that every method takes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import ConfigDict

from egviz.checked import Checked, option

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
