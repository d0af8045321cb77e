"""See an object head-on. Places are (x, y) fractions of a picture's width and height, from its top left corner."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rehue_shared.arrays import Bytes, Element, Floats, Mask
from rehue_shared.color import to_floats

OVERSAMPLING = 3  # photo samples along the side of a swatch's cell

SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
"""A picture's own corners, clockwise."""


def project(homography: Floats, points: Floats) -> Floats:
    """Map (..., 2) points."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def centers(columns: int, rows: int) -> Floats:
    """The (rows, columns, 2) places of a picture's pixels."""
    return np.stack(np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows), axis=-1)


def from_pixels(columns: int, rows: int) -> Floats:
    """The matrix from OpenCV's pixel coordinates to fractions."""
    return np.array([[1 / columns, 0, 0.5 / columns], [0, 1 / rows, 0.5 / rows], [0, 0, 1]])


def is_plausible(placement: Floats) -> bool:
    """Whether a homography shows the whole unit square in front of the camera, and not mirrored."""
    depths = SQUARE @ placement[2, :2] + placement[2, 2]
    return bool(np.isfinite(placement).all() and (depths * np.linalg.det(placement) > 0).all())


def reduce_for(pixels: Bytes, placement: Floats, samples: int) -> Bytes:
    """Halve a photo until about `samples` points can sample its object without aliasing."""
    share = cv2.contourArea(project(placement, SQUARE).astype(np.float32))
    while share * pixels.shape[0] * pixels.shape[1] > 3 * samples and min(pixels.shape[:2]) > 16:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return pixels


def head_on(pixels: NDArray[Element], placement: Floats, columns: int, rows: int) -> NDArray[Element]:
    """Resample the object, where `placement` maps fractions of the object to fractions of the photo."""
    matrix = np.linalg.inv(from_pixels(pixels.shape[1], pixels.shape[0])) @ placement @ from_pixels(columns, rows)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(pixels, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def to_cells(samples: Floats) -> Floats:
    """Average a head-on view, OVERSAMPLING times as fine as a swatch, over the swatch's cells."""
    size = samples.shape[1] // OVERSAMPLING, samples.shape[0] // OVERSAMPLING
    return cv2.resize(samples, size, interpolation=cv2.INTER_AREA)


def in_view(opaque: Mask | None, placement: Floats, columns: int, rows: int) -> Mask:
    """Which of the object's cells the photo shows: those inside its frame and not transparent."""
    places = project(placement, centers(columns, rows))
    within = np.abs(places - 0.5) < 0.5
    inside = within[..., 0] & within[..., 1]
    if opaque is not None:
        inside &= head_on(opaque.astype(np.uint8), placement, columns, rows) > 0
    return np.asarray(inside)


def cells_of_object(pixels: Bytes, placement: Floats, columns: int, rows: int) -> Floats:
    """Average a photo over an object's cells, as sRGB in 0..1."""
    reduced = reduce_for(pixels, placement, rows * columns * OVERSAMPLING**2)
    return to_cells(to_floats(head_on(reduced, placement, columns * OVERSAMPLING, rows * OVERSAMPLING)))


def homography_to(corners: Floats) -> Floats:
    """The matrix that maps a picture's own corners to (4, 2) others."""
    return cv2.getPerspectiveTransform(SQUARE.astype(np.float32), corners.astype(np.float32))
