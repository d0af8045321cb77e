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
from rehue_shared.signature.samples import CELLS, sample_colors, visible_pixels

SAMPLES_PER_CELL = 100  # more would predict histograms better; with the longest style name, 4,000 bytes allow 109
PARTS = {
    "samples": CELLS * SAMPLES_PER_CELL * 3,
    "contrast": texture.CONTRAST_GRID**2,
    "sharpness": CELLS * len(texture.THRESHOLDS),
    "descriptors": sum(descriptors.SIZES) // 2,
}
"""The bytes of each part, in their order on the wire."""
PAPER_BYTES = sum(PARTS.values())
_GRAY_CHROMA = 4  # of 255, between the largest and the smallest channel: what compression leaves on a gray photo


@dataclass(frozen=True, eq=False)
class PaperSignature:
    """A photo's colors, texture and subject, all measured on one square of `texture.SIDE` pixels."""

    samples: Bytes
    """(9, 100, 3) colors."""
    contrast: Floats
    """(12, 12) in 0..0.5."""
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
        parts = (self.samples, to_bytes(np.sqrt(2 * self.contrast)), to_bytes(self.sharpness), nibbles)
        return b"".join(part.tobytes() for part in parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` wrote, or raise `MessageError`."""
        if len(data) != PAPER_BYTES:
            raise MessageError(f"A signature for the paper's method has {PAPER_BYTES} bytes, not {len(data)}.")
        ends = np.cumsum(list(PARTS.values()))
        samples, contrast, sharpness, nibbles = np.split(np.frombuffer(data, np.uint8), ends[:-1])
        return cls(
            samples.reshape(CELLS, -1, 3),
            to_floats(contrast).reshape(texture.CONTRAST_GRID, -1) ** 2 / 2,
            to_floats(sharpness).reshape(CELLS, -1),
            np.column_stack([nibbles >> 4, nibbles & 15]).ravel(),
        )


def to_square(preview: Preview) -> Bytes:
    """Bring a photo of any shape to the one size at which it is measured."""
    return cv2.resize(visible_pixels(preview), (texture.SIDE, texture.SIDE), interpolation=cv2.INTER_AREA)


def measure_paper(preview: Preview) -> PaperSignature:
    """Measure a preview that is `CORE_SIDE` long, or the whole photo if that is smaller."""
    square = to_square(preview)
    gray = texture.intensity(square)
    return PaperSignature(
        sample_colors(Preview(square), SAMPLES_PER_CELL),
        texture.local_contrast(gray),
        texture.sharpness(gray),
        descriptors.describe(descriptors.auto_enhance(square)),
    )
