"""A correction's global part as a 3D lookup table, in the .cube format that editors and ffmpeg read."""

import numpy as np

from rehue.corrections.base import Correction
from rehue.rendering.painting import FloatPainter
from rehue_shared.arrays import Floats
from rehue_shared.images.profiles.tables import ramp
from rehue_shared.images.raster import Raster
from rehue_shared.images.writing import Layout

LUT_SIZE = 33  # points along each axis: the size that every editor and most monitors take
FINE_LUT_SIZE = 65  # eight times the file, for the steep curves that lift very dark photos
_MOST_SAG = 1 / 255  # how far the usual size may miss a gray between two of its points
# ffmpeg cuts its results down to 8 bits, where editors round them. A quarter of a step up is halfway between the two,
# so that neither is off by more than that.
_LIFT = 0.25 / 255
_LOCAL_PART = "# The global part only: a LUT cannot hold the local part of this edit, such as a backlight lift.\n"


def cube(correction: Correction, *, strength: float = 1.0, title: str = "rehue") -> str:
    """Return the text of a .cube file that maps sRGB to corrected sRGB."""
    grays = _corrected(ramp(FINE_LUT_SIZE), correction, strength)[0]
    sag = np.abs(grays[1::2] - (grays[:-1:2] + grays[2::2]) / 2).max()
    size = FINE_LUT_SIZE if sag > _MOST_SAG else LUT_SIZE
    steps = np.linspace(0, 1, size, dtype=np.float32)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")  # red changes fastest
    colors = _corrected(np.stack([red, green, blue], axis=-1).reshape(size, -1, 3), correction, strength)
    colors = np.minimum(colors + _LIFT * (colors > 0), 1)

    # The format has no escapes, and its lines are short and ASCII.
    plain = "".join(letter if " " <= letter <= "~" and letter not in '"\\' else "_" for letter in title[:200])
    rows = "%.6f %.6f %.6f\n" * size**3 % tuple(colors.ravel().tolist())
    caveat = "" if correction.overall() == correction else _LOCAL_PART
    return f'TITLE "{plain}"\n{caveat}LUT_3D_SIZE {size}\n{rows}'


def _corrected(colors: Floats, correction: Correction, strength: float) -> Floats:
    grid = Raster(colors)
    return FloatPainter(grid, correction.overall(), strength, Layout.of(grid), grid.space).paint(grid.array(), 0)
