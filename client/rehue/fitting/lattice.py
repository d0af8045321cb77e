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
        x, y = ((np.arange(-(-side // self.step), dtype=np.float32) + 0.5) * self.step / side for side in self.size)
        return x[None], y[:, None]

    @property
    def size(self) -> tuple[int, int]:
        """The image's width and height."""
        return self.width, self.height

    def rows_for(self, top: int, rows: int) -> slice:
        """The lattice's rows that a strip lies between."""
        return slice(max(top - self.step // 2, 0) // self.step, (top + rows - 1 + self.step // 2) // self.step + 1)

    def spread(self, field: Floats, top: int, rows: int, columns: slice = slice(0, None)) -> Floats:
        """Interpolate a (lattice rows, lattice columns, 1 or 3) field over a strip, as (rows, pixels, 3)."""
        needed = self.rows_for(top, rows)
        part = field[needed, columns]
        fine = cv2.resize(part, (part.shape[1] * self.step, part.shape[0] * self.step))
        fine = fine[top - needed.start * self.step :][:rows, : self.width - columns.start * self.step]
        return fine if fine.ndim == 3 else cv2.cvtColor(fine, cv2.COLOR_GRAY2RGB)
