"""What every color correction offers to the renderer and to the recipe that stores it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import cv2

from rehue_shared.arrays import Floats
from rehue_shared.images import Source
from rehue_shared.images.profiles.tables import Step
from rehue_shared.records import record
from rehue_shared.value import Value


@record
class Patch:
    """A step that depends on a pixel's place, and changes nothing outside a window."""

    paint: Callable[[Floats, int], Floats]
    """Takes the window's columns of a strip, which it may overwrite, and the strip's first row."""
    rows: slice
    columns: slice


@record
class Lift:
    """A step that brightens. Each color has its own full gain, and each place gets a share of that."""

    guide: Step
    """Gives a number in 0..1 for each color, as (rows, width)."""
    gain: Step
    """Gives the full gain, 1 or more, for a guide."""
    share: Callable[[Floats, int], Floats]
    """Takes a strip's guide and its first row. The result is still to be clipped to 0..1."""

    def gains(self, strip: Floats, top: int | None = None) -> Floats:
        """Return the gain (rows, width) of each pixel of a strip, or without a first row, its full gain."""
        guide = self.guide(strip)
        gains = self.gain(guide)
        if top is not None:
            gains -= 1
            gains *= self.share(guide, top).clip(0, 1)
            gains += 1
        return gains

    def paint(self, strip: Floats, top: int | None = None) -> Floats:
        return cv2.multiply(strip, cv2.cvtColor(self.gains(strip, top), cv2.COLOR_GRAY2RGB))


@dataclass(frozen=True, kw_only=True)
class Painter:
    """A correction made ready for one image size, as steps on float32 strips (rows, width, 3).

    The steps are apart so that the renderer can make tables of them. None clips or rounds. Strips may be painted in
    any order, from several threads.
    """

    curves: Step | None = None
    """Treats each channel of (..., 3) colors alone. The renderer applies it while it reads the samples."""
    mix: Step | None = None
    """Any change that depends on a pixel's color alone."""
    matrix: Floats | None = None
    """(3, 3), with rows that sum to 1."""
    local: Patch | Lift | None = None
    exact: bool = True
    """If not, the renderer may save time by applying `matrix` to bytes, which can cost a level."""

    def paint_global(self, strip: Floats) -> Floats:
        """Apply `mix` and `matrix` to what `curves` gave."""
        strip = self.mix(strip) if self.mix else strip
        return strip if self.matrix is None else cv2.transform(strip, self.matrix)

    def paint(self, strip: Floats, top: int) -> Floats:
        """Apply all that follows `curves` to whole rows, which may be overwritten."""
        strip, local = self.paint_global(strip), self.local
        if isinstance(local, Patch):
            strip[:, local.columns] = local.paint(strip[:, local.columns], top)
        return local.paint(strip, top) if isinstance(local, Lift) else strip


class Correction(Value):
    """A change of colors that does not depend on resolution. Each subclass has a literal `kind` field."""

    @abstractmethod
    def painter(self, width: int, height: int) -> Painter:
        """Prepare to paint an image of this size."""

    @property
    def colorizes(self) -> bool:
        """Whether a gray photo is meant to come out in color. Otherwise a gray file stays gray."""
        return False

    def overall(self) -> "Correction":
        """Return the global part: what depends on a pixel's color alone, not on its place."""
        return self

    def for_photo(self, source: Source) -> "Correction":
        """Return the correction with what it derives from the photo that it is to paint. The renderer calls this."""
        return self

    def amplified(self, factor: float) -> "Correction":
        """Return the correction for a strength above 1. A restoration has none: past its reference it is wrong."""
        return self

    def note(self) -> dict[str, str]:
        """Return what the correction adds to the edit note in an output's XMP."""
        return {}


class SettingsCorrection(Correction):
    """A correction whose fields are controls: numbers that have a range, and rest at their default."""

    @property
    def moved(self) -> dict[str, float]:
        """The controls that are not at rest."""
        return self.model_dump(exclude={"kind"}, exclude_defaults=True)

    def amplified(self, factor: float) -> Self:
        """Move each control further. Unlike a blend past 1, this keeps tones in order and clips nothing."""
        limits = self.model_json_schema()["properties"]
        further = {name: self._scaled(name, value, factor) for name, value in self.moved.items()}
        held = {
            name: min(max(value, limits[name]["minimum"]), limits[name]["maximum"]) for name, value in further.items()
        }
        return self.model_copy(update=held)

    def note(self) -> dict[str, str]:
        return {"Settings": " ".join(f"{name}={value:g}" for name, value in self.moved.items())}

    def _scaled(self, name: str, value: float, factor: float) -> float:
        return value * factor
