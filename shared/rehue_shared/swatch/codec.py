"""Code a swatch as one cosine transform of the whole picture.

With a single quantizer step for every frequency and for chroma as for luma, the error is small, even and unrelated to
the content. That is what a least-squares fit wants, and what a codec made for the eye does not give.
"""

import struct
import zlib
from bisect import bisect_left

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers, Mask
from rehue_shared.color import OPPONENT_AXES
from rehue_shared.errors import MessageError
from rehue_shared.records import record
from rehue_shared.swatch import entropy
from rehue_shared.swatch.bars import Box, box_matrix, object_box

VERSION = 1
CELLS = 44 * 44  # more cells align better and outline marks better, but each is noisier
BUDGET = 800  # bytes, give or take a few
FINEST_STEP = 12  # leaves an error near 2 of 255, so a plain reference need not spend the budget
SIDES = range(8, 97)
BANDS = 8  # rings of frequencies, each with a distribution of its own
SOLID = 0.9  # the share of a cell that must be opaque for it to count

_HEADER = struct.Struct(f">B4B2B3BB{3 * BANDS // 2}sH")  # version, box, size, mean, step, spreads, length of the mask


@record
class Swatch:
    """A reference's object, in a few cells."""

    pixels: Floats
    """(rows, columns, 3) sRGB in 0..1. Each cell is the mean of the encoded values that it covers."""
    opaque: Mask
    """(rows, columns): the cells that belong to the object."""
    box: Box
    """Where the cells lie in the reference."""

    @property
    def to_reference(self) -> Floats:
        """The 3×3 matrix from fractions of the object to fractions of the reference."""
        return box_matrix(self.box)


def encode_swatch(pixels: Bytes, opaque: Mask | None = None) -> bytes:
    """Code the object in an (H, W, 3) sRGB reference, without its white bars and transparent pixels."""
    box, window = _snapped_box(pixels, opaque)
    cells, solid = _reduce(pixels[window], None if opaque is None else opaque[window])
    rows, columns = solid.shape
    mean = np.rint(cells[solid].mean(axis=0)).astype(int)
    planes = np.moveaxis(((cells - mean) * solid[..., None]) @ OPPONENT_AXES.T, 2, 0)
    order, counts = _scan(rows, columns)
    spectrum = (_cosines(rows) @ planes @ _cosines(columns).T).ravel()[order]
    mask = b"" if solid.all() else zlib.compress(np.packbits(solid).tobytes(), wbits=-15)
    starts = np.cumsum(counts) - counts

    def quantize(step: int) -> tuple[Integers, Integers, float]:
        # Rounding a little toward zero saves more bits than it adds error.
        magnitudes = np.minimum(np.abs(spectrum) / step + 0.4, entropy.LARGEST).astype(int)
        return magnitudes, *entropy.choose_spreads(counts, np.add.reduceat(magnitudes, starts))

    room = BUDGET - _HEADER.size - len(mask)
    step = bisect_left(range(255), True, FINEST_STEP, key=lambda step: quantize(step)[2] <= room)
    magnitudes, spreads, _ = quantize(step)
    nibbles = bytes((spreads[::2] << 4 | spreads[1::2]).tolist())
    groups = np.split(np.where(spectrum < 0, -magnitudes, magnitudes), starts[1:])
    header = _HEADER.pack(VERSION, *box, columns, rows, *mean, step, nibbles, len(mask))
    return header + mask + entropy.pack(groups, spreads.tolist())


def decode_swatch(data: bytes) -> Swatch:
    """Read a swatch, or raise `MessageError`."""
    box = swatch_box(data)
    columns, rows, *mean, step, nibbles, mask_bytes = _HEADER.unpack_from(data)[5:]
    if columns not in SIDES or rows not in SIDES:
        raise MessageError(f"A swatch cannot have {columns}×{rows} cells.")
    mask, coded = data[_HEADER.size :][:mask_bytes], data[_HEADER.size + mask_bytes :]
    order, counts = _scan(rows, columns)
    spectrum = np.empty(len(order))
    spectrum[order] = step * entropy.unpack(coded, counts.tolist(), [n for byte in nibbles for n in divmod(byte, 16)])
    planes = _cosines(rows).T @ spectrum.reshape(3, rows, columns) @ _cosines(columns)
    pixels = np.clip((np.moveaxis(planes, 0, 2) @ OPPONENT_AXES + mean) / 255, 0, 1)
    return Swatch(np.ascontiguousarray(pixels, np.float32), _read_mask(mask, rows, columns), box)


def swatch_box(data: bytes) -> Box:
    """Read only where the object lies in its reference."""
    if data and data[0] != VERSION:
        raise MessageError(f"The swatch has version {data[0]}, and this release reads {VERSION}. Upgrade rehue.")
    if len(data) < _HEADER.size:
        raise MessageError("The swatch is cut.")
    left, top, right, bottom = data[1:5]
    if left >= right or top >= bottom:
        raise MessageError("The swatch covers nothing of its reference.")
    return left / 255, top / 255, right / 255, bottom / 255


def _snapped_box(pixels: Bytes, opaque: Mask | None) -> tuple[list[int], tuple[slice, slice]]:
    """The object's box in 255ths of the reference, and the pixels that this box covers."""
    size = np.array(pixels.shape[1::-1])
    low, high = np.reshape(object_box(pixels, opaque), (2, 2)) * 255 / size
    low = np.minimum(np.ceil(low), 254)  # inward, so that no sliver of a bar remains
    high = np.maximum(np.floor(high), low + 1)
    left, top = np.minimum(np.rint(low * size / 255), size - 1).astype(int)
    right, bottom = np.maximum(np.rint(high * size / 255), (left + 1, top + 1)).astype(int)
    return [int(edge) for edge in (*low, *high)], np.s_[top:bottom, left:right]


def _reduce(pixels: Bytes, opaque: Mask | None) -> tuple[Floats, Mask]:
    """Average the opaque pixels into nearly square cells, and say which cells are solid."""
    stretch = np.sqrt(pixels.shape[1] / pixels.shape[0])
    size = np.clip(np.rint(np.sqrt(CELLS) * np.array([stretch, 1 / stretch])), SIDES[0], SIDES[-1]).astype(int).tolist()
    if opaque is None or not opaque.any():
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(float), np.ones(size[::-1], bool)
    weight = opaque.astype(np.float32)
    cover = cv2.resize(weight, size, interpolation=cv2.INTER_AREA)
    total = cv2.resize(pixels * weight[..., None], size, interpolation=cv2.INTER_AREA)
    return total / np.maximum(cover, 1e-6)[..., None], cover >= SOLID * cover.max()


def _read_mask(data: bytes, rows: int, columns: int) -> Mask:
    if not data:
        return np.ones((rows, columns), bool)
    length = -(-rows * columns // 8)
    try:
        bits = zlib.decompressobj(wbits=-15).decompress(data, length + 1)
    except zlib.error as error:
        raise MessageError("The swatch's mask is damaged.") from error
    opaque = np.unpackbits(np.frombuffer(bits, np.uint8))[: rows * columns] > 0
    if len(bits) != length or not opaque.any():
        raise MessageError("The swatch's mask does not fit its cells.")
    return opaque.reshape(rows, columns)


def _cosines(length: int) -> Floats:
    """The orthonormal DCT-II, a frequency in each row. OpenCV's refuses odd lengths."""
    basis: Floats = np.cos(np.outer(np.arange(length), np.arange(length) + 0.5) * np.pi / length) * np.sqrt(2 / length)
    basis[0] /= np.sqrt(2)
    return basis


def _scan(rows: int, columns: int) -> tuple[Integers, Integers]:
    """The order of the three planes' coefficients, each from low to high frequency, and the size of every band."""
    cells = rows * columns
    down, across = np.indices((rows, columns))
    order = np.argsort(((down * columns) ** 2 + (across * rows) ** 2).ravel(), kind="stable")
    counts = np.diff(np.arange(BANDS + 1) ** 2 * cells // BANDS**2)
    return np.concatenate([order + plane * cells for plane in range(3)]), np.tile(counts, 3)
