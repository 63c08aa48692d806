"""All that a user can decide about how a file becomes a table."""

from typing import Literal

from pydantic import Field

from egviz.checked import Checked
from egviz.data.reading import Role

MAX_BINS = 100
MISSING_LEVEL = "missing"
# "None" and "null" are absent on purpose: each is a real level in published tables.
_MISSING = "NA na N/A N/a n/a N.A. n.a. NaN nan NAN ? * . ./. NULL <NA>"
MISSING_VALUES = (*_MISSING.split(), "#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!")


class Binning(Checked):
    """`count` bins of equal frequency or equal width, or the bins between `cuts`. A cut closes its bin."""

    count: int = Field(default=3, ge=2, le=MAX_BINS)
    cuts: tuple[float, ...] = Field(default=(), max_length=MAX_BINS - 1)
    method: Literal["quantiles", "width", "cuts"] = Field(
        default_factory=lambda fields: "cuts" if fields.get("cuts") else "quantiles"
    )


class Choices(Checked):
    """What the user has decided. Whatever is left at its default is inferred from the file."""

    columns: tuple[str, ...] | None = None
    """Use only these as variables. A frequency column stays in use."""
    roles: dict[str, Role] = Field(default_factory=dict)
    numbers: Literal["auto", "category", "measurement"] = "auto"
    """The role of every numeric variable that `roles` does not name."""

    missing: Literal["drop", "level"] = "drop"
    missing_as_level: tuple[str, ...] = ()
    """Columns in which "missing" is a level even though other incomplete rows are dropped."""
    missing_values: tuple[str, ...] = MISSING_VALUES
    """The cells that mean "missing", besides empty ones."""

    binning: Binning | None = None
    """Replace every measurement by its bins. Without this, a measurement has both values and tertiles."""
    bins: dict[str, Binning] = Field(default_factory=dict)
    merges: dict[str, dict[str, str]] = Field(default_factory=dict)
    """For a column, the new name of each level. Levels given one name become one."""
    levels: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For a column, all its levels in order, seen or not."""

    sheet: str | None = None
    header: bool | None = None
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    decimal: Literal[".", ","] | None = None

    sample_size: int | None = Field(default=None, ge=1)
    """The observations behind a covariance matrix, or the rows to draw from a network."""
    seed: int = Field(default=0, ge=0)

    @property
    def named(self) -> list[str]:
        """Every column that these choices mention."""
        groups = (self.columns or (), self.roles, self.missing_as_level, self.bins, self.merges, self.levels)
        return list(dict.fromkeys(name for group in groups for name in group))

    def keeps_missing(self, name: str) -> bool:
        return self.missing == "level" or name in self.missing_as_level
