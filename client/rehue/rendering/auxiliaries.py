"""Making a photo's gain map, depth map and mattes follow it into an output.

A gain map multiplies the photo's light, so a correction that lifts a highlight would lift it twice on an HDR display.
The lift is therefore taken off the gain, pixel by pixel, down to a share that keeps a dark photo HDR.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from rehue.rendering.frame import Frame, rectify
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.color import to_linear
from rehue_shared.errors import ImageError
from rehue_shared.images.attachments.auxiliary import Auxiliary
from rehue_shared.images.attachments.gain import AppleGain
from rehue_shared.images.libvips import Pixels
from rehue_shared.images.metadata.change import Change, Geometry
from rehue_shared.images.metadata.tags import Tags, carry_tags
from rehue_shared.images.orientation import Size
from rehue_shared.images.preview import color_channels
from rehue_shared.images.profiles.tables import full_scale
from rehue_shared.images.refusals import reading
from rehue_shared.images.writing import Abilities

_KEPT_SHARE = 0.5  # of a pixel's gain in stops, however far it was lifted: less looks flat, and more glares
_STEPS_A_STOP = 64  # of a lift: fine enough for a smooth sky, and four stops fit in a byte
_SPECK_SIDE = 5  # in samples of the gain map: places smaller than this count as lifted like their surroundings
_DARK = 1 / 64  # added to the light, so that the noise in a shadow is no lift
_LOG_LIGHT = np.rint(_STEPS_A_STOP * np.log2(to_linear(np.linspace(0, 1, 256)) / _DARK + 1)).astype(np.uint16)


class LiftMeter:
    """Records how much a correction brightens each place, as the bands are painted. Several threads may share it."""

    def __init__(self, size: Size, detail: int) -> None:
        """Measure a picture of `size` at no less than `detail` pixels across."""
        self._step = next(step for step in (8, 4, 2, 1) if step == 1 or step * detail <= size[0] + step)
        self.lift = np.zeros((-(-size[1] // self._step), -(-size[0] // self._step)), np.uint8)

    def measure(self, top: int, before: Pixels, after: Pixels) -> None:
        rows = self.lift[top // self._step : -(-(top + len(before)) // self._step)]
        size = rows.shape[1], len(rows)
        rows[:] = cv2.subtract(_log_light(after, size), _log_light(before, size), dtype=cv2.CV_8U)


def _log_light(band: Pixels, size: Size) -> Pixels:
    gray = cv2.cvtColor(color_channels(np.atleast_3d(cv2.resize(band, size))), cv2.COLOR_RGB2GRAY)
    return cv2.LUT(cv2.convertScaleAbs(gray, alpha=255 / full_scale(gray.dtype)), _LOG_LIGHT)


class Auxiliaries:
    """The auxiliary images on their way into one output."""

    def __init__(self, images: Sequence[Auxiliary], abilities: Abilities, change: Change, painted_size: Size) -> None:
        self._abilities = abilities
        self._images: list[tuple[Auxiliary, Pixels]] = []
        self.dropped: list[str] = []
        self.meter: LiftMeter | None = None
        """To be shown every painted band, if there is a gain map."""
        for image in images:
            # A crop in perspective is not what the lens saw, which depth and mattes are of.
            fits = image.name in abilities.auxiliaries and (image.gain or not change.is_cropped)
            if not fits or (pixels := _decoded(image)) is None:
                self.dropped.append(image.name)
                continue
            self._images.append((image, pixels))
            self.dropped += [name for name in carry_tags(image.tags, change)[1] if name == "location"]
            if image.gain:
                self.meter = LiftMeter(painted_size, pixels.shape[1])

    def __bool__(self) -> bool:
        return bool(self._images)

    def finish(self, geometry: Geometry, frame: Frame | None) -> list[Auxiliary]:
        """Return the images for the output, once the photo has been painted."""
        return [self._finished(image, pixels, geometry, frame) for image, pixels in self._images]

    def _finished(self, image: Auxiliary, pixels: Pixels, geometry: Geometry, frame: Frame | None) -> Auxiliary:
        result = replace(image, tags=image.description(calibrated=geometry.orientation == 1), extras=())
        if image.gain and not self._abilities.apple_gain:
            standard = image.gain.as_iso() if isinstance(image.gain, AppleGain) else image.gain
            result = replace(result, gain=standard, role=b"", tags=Tags())

        density = pixels.shape[1] / geometry.photo_size[0]
        size = _times(geometry.size, density)
        natural = frame.size_in(geometry.photo_size) if frame else geometry.photo_size
        if natural != geometry.size:
            reduced = _times(geometry.photo_size, density * geometry.size[0] / natural[0]) if frame else size
            pixels = np.atleast_3d(cv2.resize(pixels, reduced, interpolation=cv2.INTER_AREA))
        if image.gain and result.gain and self.meter:
            stops = result.gain.stops()
            pixels = scale_back(pixels, self.meter.lift, image.gain.stops(), stops)
            if frame:
                pixels = _crop(pixels, frame, size, neutral=np.abs(stops).argmin(axis=1))
        return replace(result, decode=lambda: pixels)


def scale_back(samples: Bytes, lift: Bytes, stops: Floats, new_stops: Floats) -> Bytes:
    """Take a `LiftMeter`'s lift off a gain map (height, width, 1 or 3).

    `stops` and `new_stops`, each (1 or 3, 256), say what its samples and those of the result stand for.
    """
    count = max(samples.shape[2], len(stops))
    lift = cv2.resize(lift, (samples.shape[1], len(samples)), interpolation=cv2.INTER_AREA)
    # A twig is lifted less than the sky around it, and the gain that it kept would make that sky sparkle.
    lift = cv2.morphologyEx(lift, cv2.MORPH_CLOSE, np.ones((_SPECK_SIDE, _SPECK_SIDE), np.uint8))
    channels = []
    for index in range(count):
        gain = stops[index % len(stops)][:, None]
        reduced = np.maximum(gain - np.arange(256) / _STEPS_A_STOP, np.minimum(gain, _KEPT_SHARE * gain))
        table = np.rint(np.interp(reduced, new_stops[index % len(new_stops)], np.arange(256))).astype(np.uint8)
        channels.append(cv2.LUT(samples[..., index % samples.shape[2]] * np.uint16(256) + lift, table.ravel()))
    return np.dstack(channels)


def _crop(samples: Bytes, frame: Frame, size: Size, neutral: Integers) -> Pixels:
    """Warp a gain map. What is no part of the photo comes out white, and must get the `neutral` samples instead."""
    outside = rectify(np.zeros_like(samples[..., :1]), frame, size) / np.float32(255)
    return np.asarray(np.rint(rectify(samples, frame, size) - outside * (255 - neutral)).clip(0, 255), np.uint8)


def _decoded(image: Auxiliary) -> Pixels | None:
    """A damaged auxiliary image is no reason to refuse the photo."""
    try:
        with reading():
            return image.decode()
    except ImageError:
        return None


def _times(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))
