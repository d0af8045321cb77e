"""Work out a smooth field at every few pixels only, and spread it over each strip as that is painted."""

from dataclasses import dataclass

import cv2
import numpy as np

from rehue_shared.arrays import Floats

POINTS = 384  # along the image's longer side: more follow an object's outline better, and take longer to prepare


@dataclass(frozen=True)
class Lattice:
    """The centers of the square blocks that tile an image."""

    width: int
    height: int

    @property
    def step(self) -> int:
        """A block's side in pixels."""
        return -(-max(self.width, self.height) // POINTS)

    def places(self) -> tuple[Floats, Floats]:
        """Return x as (1, columns) and y as (rows, 1), in fractions of the image."""
        sides = self.width, self.height
        x, y = ((np.arange(-(-side // self.step), dtype=np.float32) + 0.5) * self.step / side for side in sides)
        return x[None], y[:, None]

    def between(self, top: int, rows: int) -> tuple[slice, Floats]:
        """The lattice's rows that a strip lies between, and the share of each in each row of the strip."""
        last = (self.height - 1) // self.step
        places = np.clip((np.arange(top, top + rows, dtype=np.float32) + 0.5) / self.step - 0.5, 0, last)
        near = slice(int(places[0]), min(int(places[-1]) + 1, last) + 1)
        return near, np.maximum(1 - np.abs(places[:, None] - np.arange(near.start, near.stop, dtype=np.float32)), 0)

    def spread(self, points: Floats, shares: Floats, width: int, *, channels: int = 3) -> Floats:
        """Interpolate (near rows, columns, 1 or 3) points over the first `width` pixels of their blocks in a strip."""
        wide = cv2.resize(points, (points.shape[1] * self.step, len(points)))[:, :width]
        if points.shape[2] < channels:
            wide = cv2.cvtColor(wide, cv2.COLOR_GRAY2RGB)
        return (shares @ wide.reshape(len(points), -1)).reshape(len(shares), width, channels)
