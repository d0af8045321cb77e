"""What a caller may ask of `enhance`, checked before any photo is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rehue.enhance.overrides import WHITE_BALANCE
from rehue_shared.adjustment.controls import CONTROLS
from rehue_shared.choices import Method
from rehue_shared.errors import UsageError
from rehue_shared.limits import MAX_VARIANTS
from rehue_shared.names import check_name
from rehue_shared.options import check_range, check_strength, choose


@dataclass(frozen=True, kw_only=True)
class EnhanceOptions:
    """The options of `Client.enhance`, already checked."""

    style: str | None
    method: Method
    variants: int
    strength: float
    fixed: Mapping[str, float] = field(default_factory=dict)
    gray: tuple[float, float] | None = None


def check_options(
    *,
    style: str | None = None,
    method: Method | str = Method.AUTO,
    variants: int = 1,
    strength: float = 1.0,
    set: Mapping[str, float] | None = None,
    gray: tuple[float, float] | None = None,
    series: bool = False,
) -> EnhanceOptions:
    """Return the options, or raise `UsageError`."""
    method, fixed = choose(Method, method), check_settings(set or {})
    check_range("number of variants", variants, 1, MAX_VARIANTS)
    if method != Method.AUTO and (fixed or gray is not None or series):
        raise UsageError(f"Fixed controls, a gray spot and a series need the method auto, not {method}.")
    if series and variants > 1:
        raise UsageError("A series has one look, so it has no variants. Ask for one or the other.")
    if gray is not None:
        if len(gray) != 2 or not all(isinstance(share, int | float | np.number) and 0 <= share <= 1 for share in gray):
            raise UsageError(
                f"The gray spot is two fractions of width and height from 0 to 1, as in 0.5,0.8, not {gray}."
            )
        if fixed.keys() & WHITE_BALANCE:
            raise UsageError("A gray spot decides temperature and tint, so they cannot be set as well.")
    return EnhanceOptions(
        style=None if style is None else check_name(style, what="style"),
        method=method,
        variants=variants,
        strength=check_strength(strength, "enhance"),
        fixed=fixed,
        gray=None if gray is None else (float(gray[0]), float(gray[1])),
    )


def check_settings(settings: Mapping[str, float]) -> dict[str, float]:
    """Return values for some of the controls, or raise `UsageError`. A name may have `-` or a space for `_`."""
    checked: dict[str, float] = {}
    for given, value in settings.items():
        name = str(given).strip().lower().replace("-", "_").replace(" ", "_")
        if name not in CONTROLS:
            raise UsageError(f"{given!r} is no control. Choose from {', '.join(CONTROLS)}.")
        if not isinstance(value, int | float | np.number):
            raise UsageError(f"The {name} must be a number, not {value!r}.")
        check_range(name, value, CONTROLS[name].low, CONTROLS[name].high)
        checked[name] = float(value)
    return checked
