"""All that a user can decide about how a file becomes a table."""

from typing import Literal

from pydantic import Field, field_validator

from egviz.checked import Checked
from egviz.data.reading import Role, Scale

MAX_BINS = 100
MISSING_LEVEL = "missing"
# "None" and "null" are absent on purpose: each is a real level in published tables.
_MISSING = "NA na N/A N/a n/a N.A. n.a. NaN nan NAN ? * . ./. NULL <NA>"
MISSING_VALUES = (*_MISSING.split(), "#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!")


class Binning(Checked):
    """How to cut a measurement: into `count` bins, or at `cuts`, each of which closes its bin.

    :param method: "quantiles" (equal frequency), "width", or "cuts", the default if there are any.

    >>> egviz.read_table("heads", binning=egviz.Binning(cuts=[185])).levels[0]
    ('≤ 185', '> 185')
    """

    count: int = Field(default=3, ge=2, le=MAX_BINS)
    cuts: tuple[float, ...] = Field(default=(), max_length=MAX_BINS - 1)
    method: Literal["quantiles", "width", "cuts"] = Field(
        default_factory=lambda fields: "cuts" if fields.get("cuts") else "quantiles"
    )


class Choices(Checked):
    """What the user has decided about reading a file, leaving the rest to be inferred.

    :param columns: Use only these as variables. A frequency column stays in use.
    :param roles, numbers: Roles by column, and the role of every numeric variable that they do not name.
    :param infer_order: Whether ratings and small counts become ordered, and long runs of codes categories.
    :param where: Conditions that a row must all meet, such as `age >= 18` or `region in north, south`.
    :param missing, missing_as_level: Keep gaps, drop their rows, or make them a level of all or these.
    :param missing_values: All the cells that mean "missing" in any column, besides empty ones.
    :param missing_in: For a column, further cells that mean "missing" in it alone.
    :param scale, scales: How all or these measurements are scored. "auto" takes ranks of skewed ones.
    :param binning, bins: Replace all or these measurements by bins. Others have both values and tertiles.
    :param merges: For a column, the new name of each level. Levels given one name become one.
    :param levels: For a column, all its levels in order, seen or not.
    :param sheet, header, delimiter, decimal: The sheet, whether names head it, and the file's two marks.
    :param sample_size, seed: The observations behind a covariance matrix, or the rows to draw, and how.

    >>> egviz.read_table("titanic", egviz.Choices(roles={"Age": "omit"})).names
    ('Class', 'Sex', 'Survived')
    """

    columns: tuple[str, ...] | None = None
    roles: dict[str, Role] = Field(default_factory=dict)
    numbers: Literal["auto", "category", "ordered", "measurement"] = "auto"
    infer_order: bool = True
    where: tuple[str, ...] = ()

    missing: Literal["keep", "drop", "level"] = "keep"
    missing_as_level: tuple[str, ...] = ()
    missing_values: tuple[str, ...] = MISSING_VALUES
    missing_in: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    scale: Literal["auto", "none", "log", "ranks"] = "auto"
    scales: dict[str, Scale] = Field(default_factory=dict)
    binning: Binning | None = None
    bins: dict[str, Binning] = Field(default_factory=dict)
    merges: dict[str, dict[str, str]] = Field(default_factory=dict)
    levels: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    sheet: str | None = None
    header: bool | None = None
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    decimal: Literal[".", ","] | None = None

    sample_size: int | None = Field(default=None, ge=1)
    seed: int = Field(default=0, ge=0)

    @field_validator("where", mode="before")
    @classmethod
    def _one_condition(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @property
    def named(self) -> list[str]:
        """Every column that these choices mention, except in conditions."""
        each = self.roles, self.scales, self.bins, self.merges, self.levels, self.missing_in
        groups = (self.columns or (), self.missing_as_level, *each)
        return list(dict.fromkeys(name for group in groups for name in group))

    def has_missing_level(self, name: str) -> bool:
        return self.missing == "level" or name in self.missing_as_level
