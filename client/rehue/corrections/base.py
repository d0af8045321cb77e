"""What every color correction offers to the renderer and to the recipe that stores it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from rehue_shared.arrays import Floats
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
