"""The prior and the constraints that, with a family and data, define a space of models."""

from typing import Literal

from pydantic import Field

from egviz.checked import Checked
from egviz.graphs.knowledge import Knowledge

NEIGHBOURHOODS = {"boundary": "Inclusion boundary", "perlman": "Perlman's moves"}


class ModelSettings(Checked):
    """Each family reads the settings that concern it; `families.FAMILIES` lists them."""

    ess: float = Field(default=1.0, gt=0)
    """The prior's size for counts: the paper's equivalent sample size, the slides' α."""
    delta: float = Field(default=3.0, gt=0)
    """The prior's size for measurements: δ of the G-Wishart distribution."""
    edge_penalty: float = 0.0
    """The model prior is proportional to exp(-edge_penalty × edges)."""
    neighbourhood: Literal["boundary", "perlman"] = "boundary"
    knowledge: Knowledge | None = None
    response: str | None = None
    explanatory: tuple[str, ...] = ()
    """Variables whose block a log-linear search holds complete."""
    max_predictors: int | None = Field(default=None, ge=1)
    """By default 3 for counts, and no limit for measurements."""
    marginal: Literal["best", "corrected", "laplace"] = "best"
    """Where no closed form exists. "best" searches with corrected Laplace and rescores the finalists."""
    standardise: bool = True
    binned: bool = False
    """Score a table of measurements by its bins, as counts."""
