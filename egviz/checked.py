"""Settings that are checked when they are made."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from egviz.errors import EgvizError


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
