"""What the samples of a gain map mean: how many stops brighter than the photo its HDR rendition is.

ISO 21496-1 and Ultra HDR's XMP spell the same numbers in two ways. Apple's older maps have a curve of their own.
"""

import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.images.metadata.rdf import Tree, element_of, packet_of

ULTRA_HDR = "http://ns.adobe.com/hdr-gain-map/1.0/"

_MULTICHANNEL, _IN_BASE_COLORS, _COMMON_DENOMINATOR, _BASE_IS_HDR = 0x80, 0x40, 0x08, 0x04
_DENOMINATOR = 10**6
_MAX_VALUE = 100  # of any of the numbers: far past real stops, and within the fractions that are written
_XMP_DEFAULTS = {"GainMapMin": "0", "GainMapMax": "", "Gamma": "1", "OffsetSDR": "0.015625", "OffsetHDR": "0.015625"}
_SAMPLES = np.linspace(0, 1, 256)


class Channel(NamedTuple):
    """The numbers of one channel, in the order that ISO 21496-1 stores them. `low` and `high` are in stops."""

    low: float
    high: float
    gamma: float = 1
    base_offset: float = 0
    alternate_offset: float = 0


@dataclass(frozen=True)
class IsoGain:
    """A gain map whose samples are spread over a range of stops."""

    channels: tuple[Channel, ...]
    """One or three."""
    headrooms: tuple[float, float]
    """In stops: of a display that shows none of the gain, and of one that shows all."""
    in_base_colors: bool = True
    """Whether the gain applies in the photo's color space, and not in that of the HDR rendition."""

    def stops(self) -> Floats:
        """Return the gain of each 8-bit sample: (channels, 256), rising."""
        return np.array([low + (high - low) * _SAMPLES ** (1 / gamma) for low, high, gamma, _, _ in self.channels])

    def to_bytes(self) -> bytes:
        """Return the block of ISO 21496-1."""
        flags = (_MULTICHANNEL if len(self.channels) > 1 else 0) | (_IN_BASE_COLORS if self.in_base_colors else 0)
        numbers = [*self.headrooms, *(number for channel in self.channels for number in channel)]
        fractions = (struct.pack(">iI", round(number * _DENOMINATOR), _DENOMINATOR) for number in numbers)
        return struct.pack(">4xB", flags) + b"".join(fractions)

    def to_xmp(self) -> bytes:
        """Return the packet of an Ultra HDR gain map."""
        simple = {"Version": "1.0", "BaseRenditionIsHDR": "False"}
        simple |= {"HDRCapacityMin": f"{self.headrooms[0]:f}", "HDRCapacityMax": f"{self.headrooms[1]:f}"}
        arrays = ""
        for name, numbers in zip(_XMP_DEFAULTS, zip(*self.channels, strict=True), strict=True):
            if len(set(numbers)) == 1:
                simple[name] = f"{numbers[0]:f}"
            else:
                arrays += element_of(f"hdrgm:{name}", [f"{number:f}" for number in numbers], "Seq")
        return packet_of({"hdrgm": ULTRA_HDR}, {f"hdrgm:{name}": text for name, text in simple.items()}, arrays)


def gain_from_bytes(block: bytes) -> IsoGain | None:
    """Parse the block of ISO 21496-1. None if it is cut, of a later version, or leads from HDR down."""
    if len(block) < 5 or any(block[:2]) or block[4] & _BASE_IS_HDR:
        return None
    flags, count = block[4], 17 if block[4] & _MULTICHANNEL else 7
    try:
        if flags & _COMMON_DENOMINATOR:
            denominator, *numerators = struct.unpack_from(f">I{count}i", block, 5)
            numbers = [numerator / denominator for numerator in numerators]
        else:
            pairs = struct.unpack_from(">IIII" + "iIiIIIiIiI" * (count // 5), block, 5)
            numbers = [above / below for above, below in zip(pairs[::2], pairs[1::2], strict=True)]
    except (struct.error, ZeroDivisionError):
        return None
    channels = tuple(Channel(*numbers[start : start + 5]) for start in range(2, count, 5))
    return _if_usable(IsoGain(channels, (numbers[0], numbers[1]), bool(flags & _IN_BASE_COLORS)))


def gain_from_xmp(tree: Tree) -> IsoGain | None:
    """Read the packet of an Ultra HDR gain map. None if it is none, or leads from HDR down."""
    found = {name: item.texts for name, item in tree.find(ULTRA_HDR).items()}
    if found.get("BaseRenditionIsHDR") == ["True"]:
        return None
    try:
        columns = [[float(text) for text in found.get(name, [default])] for name, default in _XMP_DEFAULTS.items()]
        most = float(found["HDRCapacityMax"][0]) if "HDRCapacityMax" in found else max(columns[1])
        headrooms = float(found.get("HDRCapacityMin", ["0"])[0]), most
    except ValueError:
        return None
    count = 3 if any(len(column) > 1 for column in columns) else 1
    channels = tuple(Channel(*(column[index % len(column)] for column in columns)) for index in range(count))
    return _if_usable(IsoGain(channels, headrooms))


def _if_usable(gain: IsoGain) -> IsoGain | None:
    in_range = np.abs(np.append(gain.channels, gain.headrooms)).max() < _MAX_VALUE
    rises = all(channel.low <= channel.high and channel.gamma > 0 for channel in gain.channels)
    return gain if in_range and rises and 0 <= gain.headrooms[0] <= gain.headrooms[1] else None


@dataclass(frozen=True)
class AppleGain:
    """A gain map whose samples, under the curve of Rec. 709, are spread over a range of factors."""

    headroom: float
    """The greatest factor."""

    def stops(self) -> Floats:
        """Return the gain of each 8-bit sample: (1, 256), rising."""
        linear = np.where(_SAMPLES < 0.081, _SAMPLES / 4.5, ((_SAMPLES + 0.099) / 1.099) ** (1 / 0.45))
        return np.asarray(np.log2(1 + (self.headroom - 1) * linear))[None]

    def as_iso(self) -> IsoGain:
        """Return the standard description of the same range. The samples must be converted to it."""
        stops = float(np.log2(self.headroom))
        return IsoGain((Channel(0, stops),), (0, stops))
