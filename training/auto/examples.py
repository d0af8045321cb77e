"""Make examples: a picture's core, some of its pixels, and what they should become.

Each picture comes with a twin that a person would call the same photo, so that training can ask for the same result.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.adjustment.controls import backlight_mask
from rehue_shared.adjustment.regions import measure_mask
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import largest_channel, luma, to_bytes, to_floats
from rehue_shared.images import Preview
from rehue_shared.signature.core import measure_core
from training.auto import faults
from training.auto.graphics import draw_page, draw_screen
from training.auto.photos import SIDE, Photos, darken_skin, finish, is_neutral, random_crop, random_view

SAMPLES = 64  # pixels of each example; more would steady the loss, and slow each step
_Fault = Callable[[Floats, Generator, Floats], Floats]

# Each kind's share of the examples. This is the model's prior: more faults make it bolder, and fewer more timid.
GOOD = {"high": 14, "everyday": 5, "moods": 4.5, "portraits": 1.5, "graphics": 1.5}
SPOILED = {
    "measured": 16,
    "cast": 11,
    "flat": 14,
    "exposure": 5,
    "dark": 3.5,
    "edit": 16,
    "haze": 2,
    "faded": 1.5,
    "backlight": 4.5,
}
KINDS = (*GOOD, *SPOILED)
# The fault, and how often it comes with a mild cast and with a strong one.
_TONE_FAULTS: dict[str, tuple[_Fault, float, float]] = {
    "flat": (faults.render_flat, 0.3, 0.05),
    "exposure": (faults.misexpose, 0.1, 0.3),
    "dark": (faults.nearly_black, 0.15, 0.05),
    "edit": (faults.misedit, 0.3, 0),
    "haze": (faults.haze, 0.5, 0),
    "faded": (faults.fade, 1, 0),
    "backlight": (faults.backlight, 0.1, 0),
}
_TARGETS = {"high": 0.47, "everyday": 0.38, "moods": 0.12, "portraits": 0.03}
_GRAY = 0.03  # the share of photos that are made black and white
_WELL_LIT = 0.3  # mean luma; darker photos are poor evidence of where a dark one should end
_SKY = 0.6  # the luma of a photo's top quarter that makes it a likely one for backlight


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
        self._previews["everyday"] = self._neutral["everyday"]  # the rest mostly have a fault of their own

    def examples(self, count: int, rng: Generator) -> Examples:
        shares = np.array([*GOOD.values(), *SPOILED.values()])
        kinds = rng.choice(len(KINDS), count, p=shares / shares.sum())
        cores, pixels, found = zip(*(self._example(KINDS[kind], rng) for kind in kinds), strict=True)
        return Examples(np.array(cores), np.array(pixels), np.array(found, np.uint8), kinds.astype(np.uint8))

    def picture(self, kind: str, rng: Generator) -> tuple[Bytes, Bytes, tuple[bool, bool, bool]]:
        """Return a picture of this kind, its target, and which of `FAULTS` it has."""
        if kind in GOOD:
            good = self._good(kind, rng)
            return good, good, (False, False, False)
        if kind == "measured":
            return self._measured(rng)
        if kind == "cast":
            target = self._target(self._neutral, rng)
            spoiled = faults.shoot(target, rng, light=faults.random_light(rng), stops=rng.normal(-0.15, 0.3))
            return faults.record(spoiled, rng), to_bytes(target), (True, True, False)
        fault, mild, strong = _TONE_FAULTS[kind]
        draw = rng.random()
        is_cast = draw < mild + strong
        light = faults.random_light(rng, mild=draw < mild) if is_cast else faults.DAYLIGHT
        if kind == "dark" and rng.random() < 0.4:
            target = faults.expose_well(self._scene(rng)[0], rng)
        else:
            previews = self._neutral if is_cast and draw >= mild else self._previews
            target = self._target(previews, rng, well_lit=kind != "edit")
            if not is_cast and rng.random() < _GRAY:
                target = faults.saturate(target, 0)
        while kind == "backlight" and np.median(luma(target[: SIDE // 4])) < _SKY and rng.random() < 0.85:
            target = self._target(self._neutral, rng)
        return faults.record(fault(target, rng, light), rng), to_bytes(target), (True, is_cast, kind == "backlight")

    def _example(self, kind: str, rng: Generator) -> tuple[Bytes, Bytes, tuple[bool, bool, bool]]:
        picture, target, found = self.picture(kind, rng)
        exposure = rng.uniform(0.94, 1) if rng.random() < 0.5 else 1
        twin = cv2.convertScaleAbs(picture, alpha=exposure)
        shown = picture, _disturbed(twin, rng)
        cores = [np.frombuffer(measure_core(Preview(pixels)).to_bytes(), np.uint8) for pixels in shown]

        rows, columns = rng.integers(SIDE, size=(2, SAMPLES))
        if kind == "backlight":
            mask = to_bytes(measure_mask(picture[::2, ::2])[rows // 2, columns // 2])
        else:  # no lift is wanted, so a rough mask will do
            mask = to_bytes(backlight_mask(to_floats(largest_channel(picture[rows, columns]))))
        pairs = (picture, target), (twin, target if any(found) else twin)
        samples = [np.vstack([before[rows, columns].T, after[rows, columns].T, mask]) for before, after in pairs]
        return np.array(cores), np.array(samples), found

    def _good(self, kind: str, rng: Generator) -> Bytes:
        if kind == "graphics":
            drawn = draw_page(rng) if rng.random() < 0.4 else draw_screen(rng, _one(self._previews["high"], rng))
            return random_crop(cv2.resize(drawn, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_AREA), rng, least=0.9)
        view = _view(self._previews, kind, rng)
        return to_bytes(faults.saturate(to_floats(view), 0)) if rng.random() < _GRAY else view

    def _target(self, previews: dict[str, list[Bytes]], rng: Generator, *, well_lit: bool = True) -> Floats:
        while True:
            view = to_floats(_view(previews, rng.choice(list(_TARGETS), p=list(_TARGETS.values())), rng))
            if not well_lit or luma(view[::4, ::4]).mean() > _WELL_LIT or rng.random() < 0.3:
                return view

    def _scene(self, rng: Generator) -> tuple[Floats, Floats]:
        index = rng.integers(len(self._lights))
        return to_floats(random_crop(self._previews["measured"][index], rng, least=0.7)), self._lights[index]

    def _measured(self, rng: Generator) -> tuple[Bytes, Bytes, tuple[bool, bool, bool]]:
        """A real scene under its own light, another lamp or daylight, as a raw file or at times as a camera's JPEG."""
        scene, own = self._scene(rng)
        draw = rng.random()
        light = own if draw < 0.35 else faults.random_light(rng) if draw < 0.46 else faults.DAYLIGHT
        target = faults.expose_well(scene, rng)
        share = rng.uniform(0, 1.1)
        curve = rng.uniform(0.2, 0.8) if rng.random() < 0.25 else 0
        picture = faults.shoot(scene + share * (target - scene), rng, light=light, curves=(0, curve))
        if curve:
            target = faults.shoot(target, rng, curves=(0, curve))
        return faults.record(picture, rng), to_bytes(target), (True, light is not faults.DAYLIGHT, False)


def _one(previews: list[Bytes], rng: Generator) -> Bytes:
    return previews[rng.integers(len(previews))]


def _view(previews: dict[str, list[Bytes]], source: str, rng: Generator) -> Bytes:
    """Return a view of a good photo. Snapshots are retouched, and most matte moods, or dullness would pass as good."""
    view = random_view(_one(previews[source], rng), rng)
    if source in ("everyday", "moods") and rng.random() < 0.8:
        return finish(view, rng, punch=source == "everyday")
    return darken_skin(view, rng) if source == "portraits" and rng.random() < 0.4 else view


def _disturbed(picture: Bytes, rng: Generator) -> Bytes:
    """Crop a picture a little, and at times paste a patch on it or frame it."""
    top, bottom, left, right = (SIDE * 0.09 * rng.random(4) ** 2).astype(int)
    part = picture[top : SIDE - bottom, left : SIDE - right]
    picture, draw = cv2.resize(part, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST), rng.random()
    level = int(rng.choice([255, int(rng.integers(245, 256)), 0], p=[0.6, 0.15, 0.25]))
    if draw < 0.4:
        height, width = (SIDE * rng.uniform(0.08, 0.3, 2)).astype(int)
        top, left = rng.integers(SIDE - height), rng.integers(SIDE - width)
        picture[top : top + height, left : left + width] = level
    elif draw < 0.46:
        margins = (rng.integers(4, 14, 4)).tolist()
        picture = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT, value=(level,) * 3)
    return picture
