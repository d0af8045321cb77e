"""The request that compares a reference's near twins, and its reply. docs/internals/wire-match.md gives every byte."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from rehue_shared.arrays import Bytes
from rehue_shared.errors import ImageError, MessageError, TooLargeError
from rehue_shared.images import open_image
from rehue_shared.swatch import Box
from rehue_shared.wire.reader import Reader, pack_text

VERSION = 1
MAX_PATCHES = 16  # in one reply
MAX_PATCH_SIDE = 128
_REQUEST, _REPLY = b"RT", b"RU"
_QUALITY = 80  # of the WebP, whose errors must stay well below what sets twins apart
_UNIT = 2**15  # of a window's edges


def is_twins(body: bytes) -> bool:
    """Whether a body is one of these two messages, by its first bytes alone."""
    return body.startswith((_REQUEST, _REPLY))


@dataclass(frozen=True)
class TwinsRequest:
    """Asks for a place where a reference and its twins differ, and for what each of them shows there."""

    reference: str
    within: str = ""
    among: tuple[str, ...] = ()
    """The tags of the twins that are still in question, or empty for all."""
    skip: int = 0
    """How many of the places to pass over, since the photo did not decide there."""
    likenesses: Mapping[str, float] = field(default_factory=dict)
    """By tag, how well the patches of earlier replies correlate with the photo. The likeliest others come next."""

    def to_bytes(self) -> bytes:
        """Code the request."""
        return b"".join(
            [
                _REQUEST + bytes([VERSION, self.skip, len(self.among), len(self.likenesses)]),
                pack_text(self.reference) + pack_text(self.within),
                bytes.fromhex("".join([*self.among, *self.likenesses])),
                np.rint(np.multiply(list(self.likenesses.values()), 127)).astype(np.int8).tobytes(),
            ]
        )

    @classmethod
    def from_bytes(cls, body: bytes) -> "TwinsRequest":
        """Read a request from anywhere, or raise `MessageError`."""
        reader = Reader(body, "request for twins")
        reader.open(_REQUEST, VERSION)
        skip, among, seen = reader.unpack("3B")
        head, tags = (reader.text(), reader.text(), reader.tags(among), skip), reader.tags(seen)
        likenesses = dict(zip(tags, (reader.array("i1", seen) / 127).tolist(), strict=True))
        reader.close()
        return cls(*head, likenesses)


@dataclass(frozen=True)
class TwinsReply:
    """What some twins show in one window. It names none if there is no further place where they differ."""

    window: Box = (0, 0, 1, 1)
    """In fractions of the reference that was asked about."""
    twins: Mapping[str, str] = field(default_factory=dict)
    """Their names by tag."""
    remaining: int = 0
    """How many twins neither this reply nor the request has."""
    atlas: bytes = b""
    """Their patches one below the other, as a WebP file. Empty if they differ nowhere."""

    @classmethod
    def of(cls, window: Box, twins: Mapping[str, str], patches: Sequence[Bytes], remaining: int) -> "TwinsReply":
        """Make a reply from sRGB patches of one size."""
        atlas = cv2.imencode(".webp", np.vstack(patches)[..., ::-1], [cv2.IMWRITE_WEBP_QUALITY, _QUALITY])[1]
        return cls(window, twins, remaining, atlas.tobytes())

    def patches(self) -> list[Bytes]:
        """Decode the atlas, or raise `MessageError`."""
        try:
            atlas = open_image(self.atlas, max_pixels=MAX_PATCHES * MAX_PATCH_SIDE**2)
            pixels = atlas.preview(max(atlas.width, atlas.height)).pixels
        except (ImageError, TooLargeError) as error:
            raise MessageError("The patches of a reply for twins are damaged.") from error
        if len(pixels) % len(self.twins):
            raise MessageError("The patches of a reply for twins differ in size.")
        return np.split(pixels, len(self.twins))

    def to_bytes(self) -> bytes:
        """Code the reply."""
        window = (round(edge * _UNIT) for edge in self.window)
        names = b"".join(bytes.fromhex(tag) + pack_text(name) for tag, name in self.twins.items())
        return _REPLY + struct.pack("<BBH4H", VERSION, len(self.twins), self.remaining, *window) + names + self.atlas

    @classmethod
    def from_bytes(cls, body: bytes) -> "TwinsReply":
        """Read a reply from anywhere, or raise `MessageError`."""
        reader = Reader(body, "reply for twins")
        reader.open(_REPLY, VERSION)
        count, remaining, left, top, right, bottom = reader.unpack("BH4H")
        reader.require(count <= MAX_PATCHES, "it has too many patches")
        reader.require(left < right <= _UNIT and top < bottom <= _UNIT, "its window has no area")
        twins = {reader.tags(1)[0]: reader.text() for _ in range(count)}
        return cls((left / _UNIT, top / _UNIT, right / _UNIT, bottom / _UNIT), twins, remaining, reader.rest())
