"""Fit the one mapping that the whole photo gets, from pairs of its colors and the reference's.

The mapping is what a camera could have done: a gain for each channel, and a gamma. It has no way to treat a color
that was never sampled differently from those that were. What varies with the shape is how far the pairs are believed.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from rehue.corrections.balance import MAX_GAIN, Balance
from rehue.restore.found import Shape
from rehue_shared.arrays import Floats
from rehue_shared.color import luma, to_floats
from rehue_shared.images import Preview
from rehue_shared.quantiles import median, quantile
from rehue_shared.records import record

ROUNDS = 6  # of reweighting
OUTLYING = 1.5  # in median errors: pairs past this soon lose their weight
CLIPPED = 0.97  # a scene's channel that is this bright may have been brighter
STEADY_GAMMA = 0.04  # added to the variance of log brightness, so that pairs of one tone leave the contrast alone
MAX_GAMMA = 1.3
LEAST_PRODUCT_GAMMA = 0.95  # catalogs are pale on purpose, and a shop that followed them would look hazy
LIFTING_GAMMA = 0.85  # the least in a dark photo, where a bright background holds the exposure back
MAX_CAST = 1.7  # of a channel's gain, beside the other two
# How far past gray a print's cast may take a photo on the photo's own word. At 2 its cast would only change sides.
OVERSHOOT = 1.6
SHOULDER = 12  # higher takes the cast out of paler colors, and leaves less room below white
GENTLE_SHOULDER = 5  # around a rectangle, where a bright table matters only if it clips

# A print's inks and the camera's saturation hide the light's color, which its pale grays show.
NEUTRAL = 0.3  # the saturation at which a pair has a quarter of its weight
VIVID = (0.2, 0.8)  # mean saturations over which the share of the cast falls from all to LEAST_SHARE
DIM = (0.08, 0.25)  # and mean levels over which it rises
INCONSISTENT = (0.03, 0.07)  # and deviations among the casts that its parts ask for, over which it falls
LEAST_SHARE = 0.25
EXPOSURE_SHARE = 0.35  # around a rectangle, which has its own: a scan says little about how bright the room should be
AROUND_A_RECTANGLE = (0.9, 1.25)  # the least and the most exposure

# Two frames of one shoot differ by the camera alone, and fit closely. On another day the light differs too.
# Each gives the errors, as shares of the pairs' contrast, over which the share of a change falls to LEAST_SHARE.
SAME_SHOOT = (0.11, 0.18)  # for darkening a photo, which is seldom wanted
RELATED = (0.18, 0.3)  # for brightening it, and for its contrast
FEW_PAIRS = 12  # so few would double the scatter's uncertainty
DARK, WELL_EXPOSED = 0.35, 0.45  # a photo's mean brightness

BRIGHT_SHARE = 0.15  # of the photo: no more of it is exposed beyond the next two levels, for the shoulder to hold
BRIGHTEST_AROUND = 0.95  # a product in the shade must not blow out the shop behind it
BRIGHTEST_IN_A_SHOOT = 1.2  # whereas a good frame may well have a blown sky
TOP = 0.998  # the quantile of a photo's brightest color: what lies above are glints
_SURVEY = 96  # samples along the photo's longer side


@record
class Pairs:
    """Colors of the photo, and of the reference at the same places."""

    seen: Floats
    """(n, 3)."""
    wanted: Floats
    """(n, 3)."""
    weight: Floats
    """(n,), where 1 is a sample that is independent of the others."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put several objects' pairs together."""
        return cls(*(np.concatenate(arrays) for arrays in zip(*(vars(part).values() for part in parts), strict=True)))


@record
class _Estimate:
    """wanted = exposure × (seen × exp(cast)) ** gamma."""

    cast: Floats
    gamma: float
    exposure: float
    scatter: float
    """The median error, as a share of the pairs' contrast, and more where there are few."""


def fit_balance(preview: Preview, pairs: Pairs, shape: Shape, *, is_rectangle: bool) -> Balance:
    """Fit the balance of a photo whose main object has this shape."""
    step = max(1, max(preview.pixels.shape) // _SURVEY)
    colors = preview.pixels[::step, ::step]
    if preview.opaque is not None and preview.opaque[::step, ::step].any():
        colors = colors[preview.opaque[::step, ::step]]
    photo = to_floats(colors.reshape(-1, 3))
    if shape == "scene":
        return _for_scene(pairs, photo)
    if not is_rectangle:
        return _for_product(pairs, photo)
    cast = _cast_of_print(pairs, photo)
    bright = pairs.weight * luma(pairs.wanted) ** 2  # glare adds least, in proportion, to bright parts
    exposure = (bright @ luma(pairs.wanted) + 1e-3) / (bright @ luma(pairs.seen * np.exp(cast)) + 1e-3)
    return _balance(cast, 1, float(np.clip(exposure**EXPOSURE_SHARE, *AROUND_A_RECTANGLE)), GENTLE_SHOULDER)


def _cast_of_print(pairs: Pairs, photo: Floats) -> Floats:
    """The log gains that undo the light's color, as far as an object's colors show it."""
    brightest, darkest = pairs.wanted.max(axis=1), pairs.wanted.min(axis=1)
    saturation = (brightest - darkest) / (brightest + 0.05)
    unclipped = np.where(pairs.seen.max(axis=1) < CLIPPED, 1, 0.1)
    weight = pairs.weight * unclipped * (darkest + 0.02) ** 2 / (1 + (saturation / NEUTRAL) ** 2) ** 2 + 1e-12
    weight /= weight.sum()
    cast = np.log((weight @ pairs.wanted + 0.01) / (weight @ pairs.seen + 0.01))
    ratios = np.log((pairs.wanted + 0.03) / (pairs.seen + 0.03))
    ratios -= ratios.mean(axis=1, keepdims=True)
    reliability = min(
        np.interp(weight @ saturation, VIVID, (1, LEAST_SHARE)),
        np.interp(weight @ brightest, DIM, (LEAST_SHARE, 1)),
        np.interp(np.sqrt(weight @ (ratios - weight @ ratios) ** 2).mean(), INCONSISTENT, (1, LEAST_SHARE)),
    )
    return _supported(cast - cast.mean(), photo, float(reliability), OVERSHOOT)


def _supported(cast: Floats, photo: Floats, least: float, overshoot: float) -> Floats:
    """Take a cast as far as it brings the photo's (n, 3) colors nearer to gray, and the share `least` in any case."""
    to_gray = -np.log((photo**4).mean(axis=0) + 1e-6) / 4  # Finlayson and Trezzi's shades of gray
    return np.asarray(cast * np.clip(overshoot * cast @ to_gray / (cast @ cast + 1e-9), least, 1))


def _for_product(pairs: Pairs, photo: Floats) -> Balance:
    """Bring an object to its reference as far as its surroundings allow."""
    estimate = _estimate(pairs, clipped=np.inf, least_gamma=LEAST_PRODUCT_GAMMA)
    same_shoot, cast = float(np.interp(estimate.scatter, SAME_SHOOT, (1, 0))), _cast_of_print(pairs, photo)
    cast = cast + same_shoot * (estimate.cast - cast)
    held = _spare_highlights(_balance(cast, estimate.gamma, estimate.exposure), photo, same_shoot)
    # What the exposure may not do for an object in the shade, the gamma does in part.
    level = np.clip(np.average(luma(pairs.seen), weights=pairs.weight + 1e-9), 0.01, 0.9)
    least = np.interp(luma(photo).mean(), (DARK, WELL_EXPOSED), (LIFTING_GAMMA, LEAST_PRODUCT_GAMMA))
    gamma = max(estimate.gamma + np.log(estimate.exposure / held.exposure) / np.log(level) / 2, least)
    return _spare_highlights(_balance(cast, float(gamma), held.exposure), photo, same_shoot)


def _for_scene(pairs: Pairs, photo: Floats) -> Balance:
    """Follow the pairs in full toward a neutral, well-exposed photo, and away from one as far as they fit closely."""
    estimate = _estimate(pairs, clipped=CLIPPED, least_gamma=1 / MAX_GAMMA)
    related, same_shoot = (
        float(np.interp(estimate.scatter, bounds, (1, LEAST_SHARE))) for bounds in (RELATED, SAME_SHOOT)
    )

    cast = _supported(estimate.cast, photo, (related + same_shoot) / 2, overshoot=1 + related)

    level, gamma = float(luma(photo).mean()) + 1e-3, estimate.gamma**related
    change = estimate.exposure * level ** (estimate.gamma - 1)
    needed = float(median(np.array([1, change, WELL_EXPOSED / level])))
    change = needed * (change / needed) ** (related if change > needed else same_shoot**2)
    return _spare_highlights(_balance(cast, gamma, change / level ** (gamma - 1)), photo, related)


def _estimate(pairs: Pairs, *, clipped: float, least_gamma: float) -> _Estimate:
    """Fit lines of one slope to the channels' logarithms, by iteratively reweighted least squares.

    The slope is the ratio of the spreads. Regression would flatten it by the noise in both, and wash the photo out.
    """
    seen, wanted = pairs.seen + 0.005, pairs.wanted + 0.005
    usable = np.where((pairs.seen < clipped) & (pairs.wanted < clipped), 1, 1e-3) * seen * wanted
    x, y = np.log(seen), np.log(wanted)
    base = pairs.weight + 1e-9
    robust = base
    for _ in range(ROUNDS):
        weight = robust[:, None] * usable
        mean_x, mean_y = (np.average(values, axis=0, weights=weight) for values in (x, y))
        spread_x, spread_y = (np.average(v**2, weights=weight) + STEADY_GAMMA for v in (x - mean_x, y - mean_y))
        gamma = float(np.clip(np.sqrt(spread_y / spread_x), least_gamma, MAX_GAMMA))
        gains = mean_y - gamma * mean_x
        errors = np.sqrt(((np.minimum(np.exp(gains + gamma * x), 1) - wanted) ** 2).mean(axis=1))
        usual = float(np.quantile(errors, 0.5, weights=base, method="inverted_cdf"))
        robust = base / (1 + (errors / (OUTLYING * max(usual, 0.01))) ** 2) ** 2
    contrast = np.sqrt(
        np.average((wanted - np.average(wanted, axis=0, weights=base)) ** 2, axis=0, weights=base).mean()
    )
    scatter = float(usual / (contrast + 1e-3) * (1 + FEW_PAIRS / (pairs.weight.sum() + 1)))
    return _Estimate((gains - gains.mean()) / gamma, gamma, float(np.exp(gains.mean())), scatter)


def _balance(cast: Floats, gamma: float, exposure: float, shoulder: float = SHOULDER) -> Balance:
    gains = np.clip(np.exp(cast), 1 / MAX_CAST, MAX_CAST).astype(float).round(4).tolist()
    exposure = float(np.clip(exposure, 1 / MAX_GAIN, MAX_GAIN))
    return Balance(gains=gains, shoulder=shoulder, gamma=round(gamma, 4), exposure=round(exposure, 4))


def _spare_highlights(balance: Balance, photo: Floats, closeness: float) -> Balance:
    """Hold the exposure to what the photo's (n, 3) colors can take, and put the shoulder where they end.

    `closeness`, 0..1, is how likely the reference is to have been shot in the same light.
    """
    brightest = BRIGHTEST_AROUND + closeness * (BRIGHTEST_IN_A_SHOOT - BRIGHTEST_AROUND)
    colors = balance.model_copy(update={"exposure": 1}).apply(photo)
    most = brightest / (float(quantile(luma(colors), 1 - BRIGHT_SHARE)) + 1e-3)
    exposure, top = min(balance.exposure, max(1, most)), float(quantile(colors.max(axis=1), TOP))
    white = 1 if quantile(photo.max(axis=1), TOP) >= CLIPPED else max(top / CLIPPED, 1 / exposure)
    return balance.model_copy(update={"exposure": round(exposure, 4), "white": round(white, 4)})
