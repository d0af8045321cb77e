"""What every color correction offers to the renderer and to the recipe that stores it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from rehue_shared.arrays import Floats
from rehue_shared.images import Source
from rehue_shared.value import Value


@dataclass(frozen=True)
class Painter:
    """A correction made ready for one image size. Strips may be painted in any order, from several threads."""

    paint: Callable[[Floats, int], Floats]
    """Takes a float32 strip (rows, width, 3), which it may overwrite, and its first row. Neither clips nor rounds."""
    curves: Callable[[Floats], Floats] | None = None
    """A first step that treats each channel of (..., 3) colors alone, so the renderer may make it a table."""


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
