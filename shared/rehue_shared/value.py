"""The base of everything that a recipe or a reply holds."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """An immutable value that is checked when it is read from JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
