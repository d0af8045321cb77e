"""Work out a smooth field at every few pixels only, and spread it over each strip as that is painted."""

import numpy as np

from rehue_shared.arrays import Floats

BLOCKS = 384  # along the image's longer side: more follow an object's outline better, and take longer to prepare


class Lattice:
    """The corners of the square blocks that tile an image."""

    def __init__(self, width: int, height: int) -> None:
        self.step = -(-max(width, height) // BLOCKS)
        """A block's side in pixels."""
        x, y = (np.arange(-(-side // self.step) + 1, dtype=np.float32) * self.step / side for side in (width, height))
        self.places = x[None], y[:, None]
        """x as (1, columns) and y as (rows, 1), in fractions of the image."""

    def around(self, places: Floats) -> tuple[slice, slice]:
        """The rows and columns of the blocks' corners that enclose (n, 2) places: at least two of each."""

        def span(points: Floats, wanted: Floats) -> slice:
            first, last = np.searchsorted(points, [wanted.min(), wanted.max()]).tolist()
            return slice(max(0, min(first, len(points) - 1) - 1), min(max(last + 1, 2), len(points)))

        return span(self.places[1][:, 0], places[:, 1]), span(self.places[0][0], places[:, 0])

    def pixels(self, spans: list[slice], length: int) -> slice:
        """The rows or columns of an image of this `length` that lie within any of the spans that `around` gave."""
        first, last = min(span.start for span in spans), max(span.stop for span in spans) - 1
        return slice(first * self.step, min(last * self.step, length))

    def between(self, top: int, rows: int) -> tuple[slice, Floats]:
        """The lattice's rows that a strip lies between, and the share of each in each row of the strip."""
        near = slice(top // self.step, (top + rows - 1) // self.step + 2)
        places = (np.arange(top, top + rows, dtype=np.float32) + 0.5) / self.step
        return near, tent_weights(places - near.start, near.stop - near.start)


def tent_weights(places: Floats, count: int) -> Floats:
    """Return (n, count): the share of each of the points 0, 1, 2... in a linear interpolation at n places."""
    weights: Floats = np.maximum(1 - np.abs(places[:, None] - np.arange(count, dtype=np.float32)), 0)
    return weights


class Sampled:
    """A field of one or three channels, given as (rows, columns, channels) at a lattice's points."""

    def __init__(self, lattice: Lattice, points: Floats, *, channels: int = 3) -> None:
        self._ends = np.concatenate([points[:, :-1], points[:, 1:]], axis=2)
        self._channels = channels
        # One matrix product interpolates across a block and copies gray into color, at the speed of a plain addition.
        right = (np.arange(lattice.step) + 0.5) / lattice.step
        copies = np.eye(channels) if points.shape[2] == channels else np.ones((1, channels))
        self._across = np.kron([1 - right, right], copies).astype(np.float32)

    def spread(self, near: slice, shares: Floats, blocks: slice, width: int) -> Floats:
        """Return (rows, width, channels) values from the first of `blocks` on, for what `Lattice.between` gave."""
        ends = self._ends[near, blocks]
        ends = (shares @ ends.reshape(len(ends), -1)).reshape(-1, ends.shape[2])
        return np.asarray((ends @ self._across).reshape(len(shares), -1, self._channels)[:, :width])
