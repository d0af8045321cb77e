"""Make examples: a picture's core, some of its pixels, and what they should become.

Each picture comes with a twin that a person would call the same photo, so that training can ask for the same result.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from rehue_server.enhance.auto.network import Network, choose_settings
from rehue_shared.adjustment.controls import Controls, adjust_planes, backlight_mask
from rehue_shared.adjustment.regions import measure_mask
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import largest_channel, luma, to_bytes, to_floats
from rehue_shared.images import Preview
from rehue_shared.signature.core import Core, measure_core
from training.auto import faults
from training.auto.graphics import draw_graphic
from training.auto.photos import SIDE, Photos, balance, finish, is_neutral, random_crop, random_view
from training.auto.portraits import darken_skin, restage

SAMPLES = 48  # pixels of each example
_Found = tuple[bool, bool, bool]
_NO_FAULTS = (False, False, False)
_Fault = Callable[[Floats, Generator, Floats], Floats]

# Thousands of examples of each kind. This is the model's prior: more faults make it bolder, and fewer more timid.
GOOD = {"high": 27, "moods": 8, "nights": 4, "tinted": 2, "everyday": 5, "portraits": 7, "graphics": 5}
SPOILED = {
    "measured": 24,
    "cast": 24,
    "flat": 26,
    "exposure": 12,
    "dark": 7,
    "edit": 48,
    "haze": 4,
    "faded": 2,
    "backlight": 12,
    "dusk": 6,
}
KINDS = (*GOOD, *SPOILED, "mended")
# The fault, and how often it comes with a mild cast and with a strong one.
_TONE_FAULTS: dict[str, tuple[_Fault, float, float]] = {
    "flat": (faults.render_flat, 0.25, 0.05),
    "exposure": (faults.misexpose, 0.1, 0.3),
    "dark": (faults.nearly_black, 0.12, 0.18),
    "edit": (faults.misedit, 0.3, 0),
    "haze": (faults.haze, 0.3, 0),
    "faded": (faults.fade, 1, 0),
    "backlight": (faults.backlight, 0.1, 0),
    "dusk": (faults.underexpose, 0, 0),
}
# Where targets come from. A wrong light or exposure mostly befalls snapshots, which should end well lit.
_TARGETS = {"high": 0.45, "everyday": 0.45, "moods": 0.07, "portraits": 0.03}
# An edit or a raw rendering befalls any photo, a dark one too. A night that was shot too dark should end as a night.
_OF_ANY_KEY = {
    "edit": {"high": 0.66, "moods": 0.22, "everyday": 0.12},
    "flat": {"high": 0.55, "moods": 0.15, "everyday": 0.3},
    "dusk": {"low key": 1.0},
}
_MIXED_LIGHT = 0.4  # the share of casts that leave a part of the picture out
_MENDED = 8  # mean levels of change
_SPLICED = 0.15
_RESTAGED = 0.85
_NIGHT, _LOW_KEY = 45, 75  # mean luma
_BALANCED = 0.6  # of the targets of strong casts; more mends those more fully, and turns skin gray
_GRAY = 0.03  # the share of photos that are made black and white
_WELL_LIT = (45, 105)  # mean luma, between which a photo becomes evidence of where a dark one should end
_SKY, _GROUND = 50, 70  # how far a photo's top stands above the rest, and that rest, in one that is fit for backlight
_UNDER_SKY = 0.75  # the share of backlit pictures that are made of such photos


@dataclass(frozen=True)
class Examples:
    """n pictures and their twins."""

    cores: Bytes
    """(n, 2, CORE_BYTES)."""
    pixels: Bytes
    """(n, 2, 7, SAMPLES): the picture's RGB, the target's, and the backlight mask."""
    faults: Bytes
    """(n, 3): 1 for each of `FAULTS` that the picture has."""
    kinds: Bytes
    """(n,): indices into `KINDS`."""

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


class Maker:
    """Draws examples from one side of the split."""

    def __init__(self, photos: Photos) -> None:
        self._previews, self._lights = dict(photos.previews), photos.lights
        self._neutral = {source: list(filter(is_neutral, self._previews[source])) for source in _TARGETS}
        self._skies = {source: list(filter(_has_sky, some)) or some for source, some in self._neutral.items()}
        finished = self._previews["high"] + self._previews["moods"]
        self._previews["nights"] = [photo for photo in finished if luma(photo).mean() < _NIGHT] or finished
        self._previews["low key"] = [photo for photo in finished if luma(photo).mean() < _LOW_KEY] or finished
        self._previews["tinted"] = [photo for photo in finished if not is_neutral(photo, tolerance=3)] or finished
        self._previews["everyday"] = self._neutral["everyday"]  # the rest mostly have a fault of their own

    def examples(self, kind: str, count: int, rng: Generator) -> Examples:
        """Draw pictures of one kind in `GOOD` or `SPOILED`."""
        return Examples.joined([_example(kind, *self.picture(kind, rng), rng) for _ in range(count)])

    def mended(self, network: Network, count: int, rng: Generator) -> Examples:
        """Draw spoiled pictures as an earlier network mends them. They count as good, so a second pass does little."""
        examples = []
        for kind in _draw_kinds(SPOILED, count, rng):
            picture, _, _ = self.picture(kind, rng)
            settings = choose_settings([network], Core.stacked([measure_core(Preview(picture))]))[0]
            planes = to_floats(picture).reshape(-1, 3).T.copy()
            mask = measure_mask(picture).reshape(1, -1) if Controls(*settings).backlight else np.float32(0)
            result = to_bytes(adjust_planes(planes, settings, mask).T.reshape(picture.shape)).copy()
            if cv2.absdiff(result, picture).mean() > _MENDED:  # a fault that was missed is no example of a good photo
                examples.append(_example("mended", result, result, _NO_FAULTS, rng))
        return Examples.joined(examples)

    def picture(self, kind: str, rng: Generator) -> tuple[Bytes, Bytes, _Found]:
        """Return a picture of this kind, its target, and which of `FAULTS` it has."""
        if kind in GOOD:
            # Recorded as the spoiled ones are, or noise and compression would give those away.
            good = faults.record(to_floats(self._good(kind, rng)), rng)
            return good, good, _NO_FAULTS
        if kind == "measured":
            return self._measured(rng)
        if kind == "cast":
            target = self._target(self._neutral, rng, balanced=True)
            spoiled = faults.shoot(target, rng, light=faults.random_light(rng), stops=rng.normal(-0.05, 0.3))
            return faults.record(spoiled, rng), to_bytes(target), (True, True, False)
        fault, mild, strong = _TONE_FAULTS[kind]
        draw = rng.random()
        is_cast = draw < mild + strong
        light = faults.random_light(rng, mild=draw < mild) if is_cast else faults.DAYLIGHT
        if kind == "dark" and rng.random() < 0.5:
            target = faults.expose_well(self._scene(rng)[0], rng)
        else:
            is_strong = is_cast and draw >= mild
            previews = self._neutral if is_cast else self._previews
            if kind in _OF_ANY_KEY:
                target = to_floats(_view(previews, _draw_kinds(_OF_ANY_KEY[kind], 1, rng)[0], rng))
            elif kind == "backlight" and rng.random() < _UNDER_SKY:
                target = self._target(self._skies, rng)
            else:
                target = self._target(previews, rng, balanced=is_strong)
            if not is_cast and rng.random() < _GRAY:
                target = faults.saturate(target, 0)
        return faults.record(fault(target, rng, light), rng), to_bytes(target), (True, is_cast, kind == "backlight")

    def _good(self, kind: str, rng: Generator) -> Bytes:
        if kind == "graphics":
            drawn = draw_graphic(rng, _one(self._previews["high"], rng))
            return random_crop(cv2.resize(drawn, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_AREA), rng, least=0.9)
        view = _view(self._previews, kind, rng)
        return to_bytes(faults.saturate(to_floats(view), 0)) if rng.random() < _GRAY else view

    def _target(self, previews: dict[str, list[Bytes]], rng: Generator, *, balanced: bool = False) -> Floats:
        while True:
            view = _view(previews, _draw_kinds(_TARGETS, 1, rng)[0], rng)
            if luma(view[::4, ::4]).mean() > rng.uniform(*_WELL_LIT) or rng.random() < 0.05:
                return to_floats(balance(view, rng) if balanced and rng.random() < _BALANCED else view)

    def _scene(self, rng: Generator) -> tuple[Floats, Floats]:
        index = rng.integers(len(self._lights))
        return to_floats(random_crop(self._previews["measured"][index], rng, least=0.7)), self._lights[index]

    def _measured(self, rng: Generator) -> tuple[Bytes, Bytes, _Found]:
        """A real scene under its own light, another lamp or daylight, as a raw file or at times as a camera's JPEG."""
        scene, own = self._scene(rng)
        draw = rng.random()
        light = own if draw < 0.3 else faults.random_light(rng) if draw < 0.72 else faults.DAYLIGHT
        if light is not own and light is not faults.DAYLIGHT:
            scene = to_floats(balance(to_bytes(scene), rng))
        target = faults.expose_well(scene, rng)
        share = rng.uniform(0, 1.1)
        curve = rng.uniform(0.2, 0.8) if rng.random() < 0.25 else 0
        picture = faults.shoot(scene + share * (target - scene), rng, light=light, curves=(0, curve))
        if curve:
            target = faults.shoot(target, rng, curves=(0, curve))
        return faults.record(picture, rng), to_bytes(target), (True, light is not faults.DAYLIGHT, False)


def _draw_kinds(shares: Mapping[str, float], count: int, rng: Generator) -> list[str]:
    odds = np.array(list(shares.values()))
    return [str(kind) for kind in rng.choice(list(shares), count, p=odds / odds.sum())]


def _example(kind: str, picture: Bytes, target: Bytes, found: _Found, rng: Generator) -> Examples:
    # The loss sees only the main light: no global control could mend two.
    is_mixed = kind in ("cast", "exposure") and found[1] and rng.random() < _MIXED_LIGHT
    seen = faults.second_light(picture, target, rng) if is_mixed else picture
    exposure = rng.uniform(0.94, 1) if rng.random() < 0.4 else 1
    twin = cv2.convertScaleAbs(picture, alpha=exposure)
    shown = seen, _disturbed(cv2.convertScaleAbs(seen, alpha=exposure), rng)
    cores = [np.frombuffer(measure_core(Preview(pixels)).to_bytes(), np.uint8) for pixels in shown]

    rows, columns = rng.integers(SIDE, size=(2, SAMPLES))
    if kind == "backlight":
        mask = to_bytes(measure_mask(picture[::2, ::2])[rows // 2, columns // 2])
    else:  # no lift is wanted, so a rough mask will do
        mask = to_bytes(backlight_mask(to_floats(largest_channel(picture[rows, columns]))))
    pairs = (picture, target), (twin, target if any(found) else twin)
    samples = [np.vstack([before[rows, columns].T, after[rows, columns].T, mask]) for before, after in pairs]
    return Examples(*(np.array([part], np.uint8) for part in (cores, samples, found, KINDS.index(kind))))


def _has_sky(photo: Bytes) -> bool:
    top, rest = np.split(luma(photo[::4, ::4]), [len(photo) // 12])
    return bool(np.quantile(top, 0.7) - _SKY > np.median(rest) > _GROUND)


def _one(previews: list[Bytes], rng: Generator) -> Bytes:
    return previews[rng.integers(len(previews))]


def _view(previews: dict[str, list[Bytes]], source: str, rng: Generator) -> Bytes:
    """Return a view of a good photo, or of two side by side. Pairs are too many for a network to learn by heart."""
    view = _single_view(previews, source, rng)
    if source != "portraits" and rng.random() < _SPLICED:
        seam = int(SIDE * rng.uniform(0.5, 0.85))
        view[:, seam:] = np.roll(_single_view(previews, source, rng), rng.integers(SIDE), axis=1)[:, seam:]
    return view


def _single_view(previews: dict[str, list[Bytes]], source: str, rng: Generator) -> Bytes:
    """Snapshots are retouched, and moods get a black and a white, or dullness and dimness would pass as good."""
    photo = _one(previews[source], rng)
    if source == "portraits" and rng.random() < _RESTAGED:
        photo = restage(photo, _one(previews["high"], rng), rng)
    view = random_view(photo, rng)
    if source == "everyday" and rng.random() < 0.9:
        view = finish(balance(view, rng), rng, punch=True)
    if source in ("moods", "nights", "low key", "tinted"):
        view = finish(view, rng, punch=False)
    return darken_skin(view, rng) if rng.random() < (0.55 if source == "portraits" else 0.08) else view


def _disturbed(picture: Bytes, rng: Generator) -> Bytes:
    """Crop a picture a little, and at times paste a patch on it or frame it."""
    top, bottom, left, right = (SIDE * 0.09 * rng.random(4) ** 2).astype(int)
    part = picture[top : SIDE - bottom, left : SIDE - right]
    picture, draw = cv2.resize(part, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST), rng.random()
    level = int(rng.choice([255, int(rng.integers(245, 256)), 0], p=[0.62, 0.13, 0.25]))
    if draw < 0.4:
        height, width = (SIDE * rng.uniform(0.08, 0.3, 2)).astype(int)
        top, left = rng.integers(SIDE - height), rng.integers(SIDE - width)
        picture[top : top + height, left : left + width] = level
    elif draw < 0.46:
        margins = (rng.integers(4, 14, 4)).tolist()
        picture = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT, value=(level,) * 3)
    return picture
