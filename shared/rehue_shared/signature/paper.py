"""The signature of the paper's method: enough to predict the ranking features of the photo under any adjustment."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import to_bytes, to_floats
from rehue_shared.errors import MessageError
from rehue_shared.images import Preview
from rehue_shared.signature import descriptors, texture
from rehue_shared.signature.samples import CELLS, split_cells, visible_pixels

SAMPLES_PER_CELL = 100  # more would predict histograms better; with the longest style name, 4,000 bytes allow 106
PARTS = {
    "samples": CELLS * SAMPLES_PER_CELL * 3,
    "contrast": texture.CONTRAST_GRID**2 + CELLS * (texture.TONES - 1),
    "sharpness": CELLS * len(texture.THRESHOLDS),
    "descriptors": sum(descriptors.SIZES) // 2,
}
"""The bytes of each part, in their order on the wire."""
PAPER_BYTES = sum(PARTS.values())
_SQUARE = (texture.SIDE, texture.SIDE)
_BAND = 40  # pixels that each sample is chosen from: a cell has 4,096
_GOLDEN = (5**0.5 - 1) / 2
_GRAY_CHROMA = 4  # of 255, between the largest and the smallest channel: what compression leaves on a gray photo


@dataclass(frozen=True, eq=False)
class PaperSignature:
    """A photo's colors, texture and subject."""

    samples: Bytes
    """(9, 100, 3) colors."""
    contrast: Floats
    """(12, 12) in 0..0.5."""
    tone_shares: Floats
    """(9, 9) in 0..1: the tones in which each cell's contrast lies."""
    sharpness: Floats
    """(9, 16) in 0..1."""
    descriptors: Bytes
    """(680,) in 0..15."""

    @property
    def is_gray(self) -> bool:
        """Whether the photo has no color to learn from."""
        return bool(np.quantile(np.ptp(self.samples, axis=-1), 0.99) <= _GRAY_CHROMA)

    def to_bytes(self) -> bytes:
        """Return the parts end to end. Contrast is stored as a square root, as most of it is faint."""
        nibbles = self.descriptors[::2] << 4 | self.descriptors[1::2]
        fractions = map(to_bytes, (np.sqrt(2 * self.contrast), self.tone_shares, self.sharpness))
        parts = (self.samples, *fractions, nibbles)
        return b"".join(part.tobytes() for part in parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` wrote, or raise `MessageError`."""
        if len(data) != PAPER_BYTES:
            raise MessageError(f"A signature for the paper's method has {PAPER_BYTES} bytes, not {len(data)}.")
        ends = np.cumsum(list(PARTS.values()))
        samples, contrast, sharpness, nibbles = np.split(np.frombuffer(data, np.uint8), ends[:-1])
        contrast, tone_shares = np.split(contrast, [texture.CONTRAST_GRID**2])
        return cls(
            samples.reshape(CELLS, -1, 3),
            to_floats(contrast).reshape(texture.CONTRAST_GRID, -1) ** 2 / 2,
            to_floats(tone_shares).reshape(CELLS, -1),
            to_floats(sharpness).reshape(CELLS, -1),
            np.column_stack([nibbles >> 4, nibbles & 15]).ravel(),
        )


def to_square(preview: Preview) -> Bytes:
    """Average a photo of any shape to the one size at which its texture and subject are measured."""
    return cv2.resize(visible_pixels(preview), _SQUARE, interpolation=cv2.INTER_AREA)


def cell_colors(preview: Preview) -> Bytes:
    """Return (9, 4096, 3): pixels picked evenly from each cell. Averaging them would hide those that clip."""
    return split_cells(cv2.resize(visible_pixels(preview), _SQUARE, interpolation=cv2.INTER_NEAREST_EXACT))


def sample_colors(cells: Bytes) -> Bytes:
    """Return (9, 100, 3): in each cell, one pixel from each of 100 equal bands of V, darkest first.

    Which pixel of a band, by rank of S, follows the golden ratio. That covers V and S more evenly than chance would.
    """
    _, saturation, value = cv2.split(cv2.cvtColor(cells, cv2.COLOR_RGB2HSV))
    ranks = np.linspace(0, cells.shape[1] - 1, SAMPLES_PER_CELL * _BAND).astype(int)
    cell, band = np.indices((CELLS, SAMPLES_PER_CELL, 1), sparse=True)[:2]
    bands = np.argsort(value, kind="stable")[:, ranks].reshape(CELLS, SAMPLES_PER_CELL, _BAND)
    places = ((cell * SAMPLES_PER_CELL + band) * _GOLDEN % 1 * _BAND).astype(int)
    chosen = bands[cell, band, np.argsort(saturation[cell, bands], kind="stable")[cell, band, places]]
    return np.take_along_axis(cells, chosen, axis=1)


def measure_paper(preview: Preview) -> PaperSignature:
    """Measure a preview that is `CORE_SIDE` long, or the whole photo if that is smaller."""
    square = to_square(preview)
    gray = texture.intensity(square)
    return PaperSignature(
        sample_colors(cell_colors(preview)),
        texture.local_contrast(gray),
        texture.tone_shares(gray),
        texture.sharpness(gray),
        descriptors.global_descriptors(descriptors.auto_enhance(square)),
    )
