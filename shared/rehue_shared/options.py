"""Checks of the options that the Python API, the CLI and the page share."""

from enum import StrEnum
from typing import TypeVar

from rehue_shared.errors import UsageError
from rehue_shared.limits import MAX_QUALITY, MIN_QUALITY

DEFAULT_MARGIN = 2.0  # percent of the object: its edges show, and little of the table
MAX_MARGIN = 50
MAX_STRENGTH = {"restore": 1, "enhance": 2}  # past its reference, a restoration would be wrong
MAX_PAD = 10  # the longer side of a padded crop over its shorter one

Choice = TypeVar("Choice", bound=StrEnum)


def choose(choices: type[Choice], value: str) -> Choice:
    """Return the member of `choices` that `value` names."""
    try:
        return choices(value)
    except ValueError:
        raise UsageError(f"{value!r} is no {choices.__name__.lower()}. Choose from {', '.join(choices)}.") from None


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside low..high, NaN included."""
    if not low <= value <= high:
        raise UsageError(f"The {name} must be from {low:g} to {high:g}, not {value}.")


def check_strength(strength: float, edit: str = "restore") -> float:
    """Return a strength that is valid for "restore" or "enhance"."""
    check_range("strength", strength, 0, MAX_STRENGTH[edit])
    return float(strength)


def parse_pad(pad: str) -> float:
    """Return the width over the height that a shape such as "4:5" stands for."""
    try:
        width, height = map(float, pad.split(":"))
    except ValueError:
        raise UsageError(f"{pad!r} is no shape to pad to. Give width and height, as in 1:1 or 4:5.") from None
    if not (height > 0 and 1 / MAX_PAD <= width / height <= MAX_PAD):
        raise UsageError(f"The shape to pad to must be from 1:{MAX_PAD} to {MAX_PAD}:1, not {pad}.")
    return width / height


def check_encoding(quality: int | None, max_size: int | None) -> None:
    """Refuse a quality or a size that no file can have."""
    if quality is not None:
        check_range("quality", quality, MIN_QUALITY, MAX_QUALITY)
    if max_size is not None and max_size < 1:
        raise UsageError(f"The largest size must be at least 1 pixel, not {max_size}.")
