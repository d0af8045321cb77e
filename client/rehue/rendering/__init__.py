"""The one renderer."""

from dataclasses import dataclass

import numpy as np

from rehue.rendering.frame import Frame, rectify
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Metadata
from rehue_shared.correction import Correction
from rehue_shared.images import Format, Source, encode_pixels, output_format

__all__ = ["Encoded", "Frame", "cube", "render_array", "render_file", "render_pixels"]


@dataclass(frozen=True)
class Encoded:
    data: bytes
    format: Format
    dropped: list[str]


def render_pixels(
    pixels: Bytes, correction: Correction | None, *, strength: float = 1.0, frame: Frame | None = None
) -> Bytes:
    out = pixels.copy()
    if correction:
        painter = correction.painter(pixels.shape[1], pixels.shape[0])
        for top in range(0, len(pixels), 32):
            before = pixels[top : top + 32] / np.float32(255)
            after = painter.paint(painter.curves(before.copy()) if painter.curves else before.copy(), top).clip(0, 1)
            out[top : top + 32] = np.rint((before + strength * (after - before)) * 255)
    return rectify(out, frame) if frame else out


def render_array(
    source: Source, correction: Correction | None, *, strength: float = 1.0, frame: Frame | None = None
) -> Bytes:
    return render_pixels(
        source.preview(max(source.width, source.height)).pixels, correction, strength=strength, frame=frame
    )


def render_file(
    source: Source,
    correction: Correction | None,
    *,
    strength: float = 1.0,
    frame: Frame | None = None,
    format: str | None = None,
    quality: int | None = None,
    max_size: int | None = None,
    metadata: Metadata = Metadata.ALL,
    edit: dict[str, str] | None = None,
    threads: int = 1,
) -> Encoded:
    target = output_format(source.format, format)
    return Encoded(
        encode_pixels(render_array(source, correction, strength=strength, frame=frame), target, quality), target, []
    )


def cube(correction: Correction, *, strength: float = 1.0, title: str = "rehue") -> str:
    steps = np.linspace(0, 1, 33, dtype=np.float32)
    grid = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1).reshape(33, -1, 3)
    painter = correction.overall().painter(33 * 33, 33)
    after = painter.paint(painter.curves(grid.copy()) if painter.curves else grid.copy(), 0).clip(0, 1)
    return "LUT_3D_SIZE 33\n" + "".join(
        f"{r:.6f} {g:.6f} {b:.6f}\n" for r, g, b in (grid + strength * (after - grid)).reshape(-1, 3)
    )
