"""How a search is run: its method, its budget and the parameters of the algorithms."""

from typing import Literal, Self

from pydantic import Field, model_validator

from egviz.checked import Checked
from egviz.errors import EgvizError

METHODS = {
    "auto": "Automatic",
    "exact": "Exact",
    "ges": "GES",
    "greedy": "Greedy",
    "moss": "MOSS",
    "sss": "SSS",
    "mc3": "MC³",
}


class SearchOptions(Checked):
    """A space's `defaults` take the place of the ones here."""

    method: str = "auto"
    seed: int = Field(default=0, ge=0)
    seconds: float | None = Field(default=None, gt=0)
    max_models: int | None = Field(default=None, ge=1)
    """The budget of scores, counting a model each time it is met."""
    start: str | None = None
    """A model as text; by default the simplest."""
    top: int = Field(default=250, ge=1, le=100_000)
    """How many of the best models to keep."""
    finalists: int = Field(default=20, ge=0)
    """How many of them to rescore, where the search's score is approximate."""

    c: float = Field(default=0.1, gt=0, le=1)
    """Occam's window M(c) holds the models at least c times as probable as the best."""
    c_prime: float = Field(default=1e-4, gt=0, le=1)
    """MOSS explores the models at least c′ times as probable as the best."""
    q: float = Field(default=0.1, ge=0, le=1)
    """The chance, at each step, that MOSS cuts its list down to M(c)."""
    restarts: int | None = Field(default=None, ge=1, le=100_000)
    """Runs in all: by default 5 of MOSS, and 1 of greedy search or SSS."""
    temperature: float = Field(default=1.0, gt=0)
    """SSS draws a neighbour in proportion to its posterior to the power 1 / temperature."""
    iterations: int | None = Field(default=None, ge=1)
    """Steps in each run of SSS or chain of MC³."""
    chains: int = Field(default=4, ge=1, le=1000)
    jumps: bool = True
    """Whether several chains also jump between the best models that any of them has found."""
    tolerance: float = Field(default=0.005, gt=0, le=0.05)
    """Chains run until no edge's probability has a larger standard error than this."""

    edges: Literal[False, True, "chains", "bootstrap"] = False
    """Whether to go on to edge probabilities. True takes the best kind that can be had."""
    chain_steps: int | None = Field(default=None, ge=1)
    """Steps in each chain that is run for edge probabilities; by default, until they agree."""
    replicates: int = Field(default=100, ge=2, le=100_000)

    workers: int | None = Field(default=None, ge=1, le=256)
    """Local processes; by default one per core, once the work proves long enough to repay them."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use in place of local processes."""
    shares: tuple[int, ...] = ()
    """For a replay: how far each of the runs then under way had got when the search was stopped."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.method not in METHODS:
            raise EgvizError(f"There is no method named {self.method}. The methods are {', '.join(METHODS)}.")
        if {"c", "c_prime"} <= self.model_fields_set and self.c_prime > self.c:
            raise EgvizError(f"c′ cannot exceed c, but c′ is {self.c_prime:g} and c is {self.c:g}.")
        return self

    @property
    def budgeted(self) -> bool:
        return self.seconds is not None or self.max_models is not None
