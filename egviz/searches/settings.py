"""The prior and the constraints that, with a family and data, define a space of models."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from egviz.errors import EgvizError
from egviz.graphs.knowledge import Knowledge

NEIGHBOURHOODS = {"boundary": "Inclusion boundary", "perlman": "Perlman's moves"}


class Checked(BaseModel):
    """Frozen values that refuse a bad one with an EgvizError."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), EgvizError):
                raise cause from None
            name = first["loc"][0]
            if first["type"] == "extra_forbidden":
                raise EgvizError(f"There is no setting named {name}.") from None
            rule = first["msg"].replace("Input", "it", 1)
            raise EgvizError(f"{name} cannot be {first['input']!r}: {rule}.") from None

    def given(self) -> dict[str, Any]:
        """The values that were set, as opposed to left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def changed(self, **values: Any) -> Self:
        return type(self)(**self.given() | values)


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
