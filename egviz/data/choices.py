"""All that a user can decide about how a file becomes a table."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from egviz.errors import EgvizError

Role = Literal["category", "measurement", "frequency", "omit"]

MAX_BINS = 100
MISSING_LEVEL = "missing"
# "None" and "null" are absent on purpose: each is a real level in published tables.
MISSING_VALUES = ("NA", "na", "N/A", "n/a", "NaN", "nan", "?", "*", ".", "./.", "NULL", "<NA>", "#N/A")


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """Build from a user's values; a bad one raises EgvizError."""
        try:
            return cls(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            place = " ".join(map(str, first["loc"]))
            raise EgvizError(f"The choice of {place} cannot be {first['input']!r}. {first['msg']}.") from None

    def changed(self, **fields: Any) -> Self:
        return self.of(**{**dict(self), **fields})


class Binning(_Strict):
    """`count` bins of equal frequency or equal width, or the bins between `cuts`. A cut closes its bin."""

    method: Literal["quantiles", "width", "cuts"] = "quantiles"
    count: int = Field(3, ge=2, le=MAX_BINS)
    cuts: tuple[FiniteFloat, ...] = Field((), max_length=MAX_BINS - 1)


class Choices(_Strict):
    """What the user has decided. Whatever is left at its default is inferred from the file."""

    columns: tuple[str, ...] | None = None
    """Use only these as variables. A frequency column stays in use."""
    roles: dict[str, Role] = {}
    numbers: Literal["auto", "category", "measurement"] = "auto"
    """The role of every numeric variable that `roles` does not name."""

    missing: Literal["drop", "level"] = "drop"
    missing_as_level: tuple[str, ...] = ()
    """Columns in which "missing" is a level even though other incomplete rows are dropped."""
    missing_values: tuple[str, ...] = MISSING_VALUES
    """The cells that mean "missing", besides empty ones."""

    binning: Binning | None = None
    """Replace every measurement by its bins. Without this, a measurement has both values and tertiles."""
    bins: dict[str, Binning] = {}
    merges: dict[str, dict[str, str]] = {}
    """For a column, the new name of each level. Levels given one name become one."""
    levels: dict[str, tuple[str, ...]] = {}
    """For a column, all its levels in order, seen or not."""

    sheet: str | None = None
    header: bool | None = None
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    decimal: Literal[".", ","] | None = None

    sample_size: int | None = Field(None, ge=1)
    """The observations behind a covariance matrix, or the rows to draw from a network."""
    seed: int = Field(0, ge=0)

    @property
    def named(self) -> list[str]:
        """Every column that these choices mention."""
        groups = (self.columns or (), self.roles, self.missing_as_level, self.bins, self.merges, self.levels)
        return list(dict.fromkeys(name for group in groups for name in group))

    def keeps_missing(self, name: str) -> bool:
        return self.missing == "level" or name in self.missing_as_level
