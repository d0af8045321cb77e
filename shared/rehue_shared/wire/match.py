"""The match request and its reply. docs/internals/wire-match.md gives every byte."""

import struct
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.codec import Codec
from rehue_shared.codec.positions import cells_of, centers_of, decode_shapes, encode_cells, encode_shapes, read_cells
from rehue_shared.errors import CodecMismatchError
from rehue_shared.limits import MAX_FEATURES, MAX_NAME_BYTES
from rehue_shared.wire.documents import Document
from rehue_shared.wire.reader import Reader

VERSION = 1
MAX_REJECTED = 32
MAX_OFFERS = 3
TAG_DIGITS = 8  # a request names a reference by this many first hex digits of its SHA-256
PATCH = 0.04  # side of the square whose mean color is sent, as a fraction of the reference's longer side
_REQUEST, _REPLY = b"RM", b"RA"
_REQUEST_HEADER = "4sBBBHB"  # codec, flags, width, height, features, rejected
_REPLY_HEADER = "BBHB"  # outcome, offers, and the best inliers and coverage seen
_OFFER_HEADER = "32sf4B8hHBHBHH"  # hash, aspect, box, corners, inliers, coverage; points, channels, name, swatch
_COLORS, _THOROUGH = 1, 2
_CORNER_UNIT = 4096  # in 16 bits, a corner may lie 8 photos away


@dataclass(frozen=True)
class MatchRequest:
    """A photo's features. They travel as a set: decoded, they are rounded and sorted by position."""

    aspect: float
    """The photo's width over its height."""
    points: Floats
    sizes: Floats
    angles: Floats
    coefficients: Floats
    colors: bool = False
    """Asks for the reference's colors at the matched points, for the paper's models."""
    thorough: bool = False
    """These are all the features worth sending: search harder, and offer doubtful references too."""
    rejected: tuple[str, ...] = ()
    """The tags of references that the client does not want to hear of."""

    def to_bytes(self, codec: Codec) -> bytes:
        """Code the request."""
        cells = cells_of(self.points)
        order = np.argsort(cells, kind="stable")
        sides = (max(1, round(255 * min(1, ratio))) for ratio in (self.aspect, 1 / self.aspect))
        flags = self.colors * _COLORS | self.thorough * _THOROUGH
        header = (bytes.fromhex(codec.fingerprint), flags, *sides, len(cells), len(self.rejected))
        return b"".join(
            [
                _REQUEST + struct.pack(f"<B{_REQUEST_HEADER}", VERSION, *header),
                bytes.fromhex("".join(self.rejected)),
                encode_cells(cells[order]),
                encode_shapes(self.sizes[order], self.angles[order]).tobytes(),
                codec.encode(self.coefficients[order]),
            ]
        )

    @classmethod
    def from_bytes(cls, body: bytes, codec: Codec) -> "MatchRequest":
        """Read a request from anywhere, or raise `MessageError` or `CodecMismatchError`."""
        reader = Reader(body, "match request")
        fingerprint, flags, aspect, count, rejected = _read_request_header(reader)
        if fingerprint != codec.fingerprint:
            raise CodecMismatchError(
                f"The features were coded with codec {fingerprint}, and the library uses {codec.fingerprint}. "
                "Fetch it from /v1/codec and ask again."
            )
        points = centers_of(read_cells(reader, count))
        sizes, angles = decode_shapes(reader.array("u1", count))
        coefficients = codec.decode(reader.rest(), count)
        colors, thorough = bool(flags & _COLORS), bool(flags & _THOROUGH)
        return cls(aspect, points, sizes, angles, coefficients, colors, thorough, rejected)


class Outcome(IntEnum):
    """Why a reply offers what it does."""

    FOUND = 0
    NOTHING = 1
    """No reference has enough features in the same arrangement."""
    PARTIAL = 2
    """A reference matches in a small part only, as a shared banner does."""
    EDITIONS = 3
    """Several references match alike, and more features may tell them apart."""


@dataclass(frozen=True)
class Offer:
    """A reference that passed the geometric check, with the evidence."""

    name: str
    sha256: str
    aspect: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom of the object within its reference."""
    corners: Floats
    """(4, 2) the whole reference's corners in the photo, clockwise from its top left."""
    inliers: int
    coverage: float
    points: Floats
    """(n, 2) the photo's matched keypoints, or a spread of them."""
    colors: Bytes | None
    """(n, 3) the reference's mean color in a PATCH around each point, if asked for."""
    swatch: bytes
    """Empty only beside `colors`, and then only if the features leave no doubt."""

    def to_bytes(self) -> bytes:
        """Code the offer."""
        cells, name = cells_of(self.points), self.name.encode()
        order = np.argsort(cells, kind="stable")
        colors = np.empty((len(cells), 0), np.uint8) if self.colors is None else self.colors
        corners = np.clip(np.rint(self.corners.ravel() * _CORNER_UNIT), -(2**15), 2**15 - 1).astype(int)
        place = (self.aspect, *(round(255 * edge) for edge in self.box), *corners)
        evidence = (self.inliers, round(255 * self.coverage))
        lengths = (*colors.shape, len(name), len(self.swatch))
        header = struct.pack(f"<{_OFFER_HEADER}", bytes.fromhex(self.sha256), *place, *evidence, *lengths)
        return header + name + encode_cells(cells[order]) + colors[order].tobytes() + self.swatch

    @classmethod
    def read(cls, reader: Reader) -> "Offer":
        """Read what `to_bytes` wrote."""
        digest, aspect, left, top, right, bottom, *rest = reader.unpack(_OFFER_HEADER)
        *corners, inliers, coverage, count, channels, name_bytes, swatch_bytes = rest
        reader.require(1e-6 < aspect < 1e6 and left < right and top < bottom, "a reference has no area")
        reader.require(0 < count <= MAX_FEATURES and name_bytes <= MAX_NAME_BYTES, "a length is out of range")
        reader.require(channels == 3 or (channels == 0 and swatch_bytes > 0), "a reference comes without colors")
        name = reader.take(name_bytes).decode(errors="replace")
        points = centers_of(read_cells(reader, count))
        return cls(
            name=name,
            sha256=digest.hex(),
            aspect=aspect,
            box=(left / 255, top / 255, right / 255, bottom / 255),
            corners=np.reshape(corners, (4, 2)) / _CORNER_UNIT,
            inliers=inliers,
            coverage=coverage / 255,
            points=points,
            colors=reader.array("u1", count, 3) if channels else None,
            swatch=reader.take(swatch_bytes),
        )


@dataclass(frozen=True)
class MatchReply:
    """The references that the photo seems to show, most inliers first, or why there is none."""

    outcome: Outcome
    inliers: int = 0
    """Of the best candidate, offered or not."""
    coverage: float = 0.0
    offers: tuple[Offer, ...] = ()

    def to_bytes(self) -> bytes:
        """Code the reply."""
        header = (VERSION, self.outcome, len(self.offers), self.inliers, round(255 * self.coverage))
        return _REPLY + struct.pack(f"<B{_REPLY_HEADER}", *header) + b"".join(map(Offer.to_bytes, self.offers))

    @classmethod
    def from_bytes(cls, body: bytes) -> "MatchReply":
        """Read a reply from anywhere, or raise `MessageError`."""
        reader = Reader(body, "match reply")
        reader.open(_REPLY, VERSION)
        outcome, count, inliers, coverage = reader.unpack(_REPLY_HEADER)
        reader.require(outcome < len(Outcome) and (count > 0) == (outcome == Outcome.FOUND), "its outcome is unknown")
        reader.require(count <= MAX_OFFERS, "it offers too many references")
        offers = tuple(Offer.read(reader) for _ in range(count))
        reader.close()
        return cls(Outcome(outcome), inliers, coverage / 255, offers)


def is_match(body: bytes) -> bool:
    """Whether a reply offers a reference, by its first bytes alone."""
    return body.startswith(_REPLY + bytes([VERSION, Outcome.FOUND]))


def request_parts(body: bytes) -> dict[str, int]:
    """Split a request's bytes among framing, positions (with sizes and angles) and descriptors."""
    reader = Reader(body, "match request")
    count = _read_request_header(reader)[3]
    framing = reader.offset
    read_cells(reader, count)
    reader.take(count)
    return {"descriptors": len(body) - reader.offset, "positions": reader.offset - framing, "framing": framing}


def reply_parts(body: bytes) -> dict[str, int]:
    """Split a reply's bytes among swatch, samples (colors), positions and framing (with names and corners)."""
    parts: Counter[str] = Counter()
    for offer in MatchReply.from_bytes(body).offers:
        samples = 0 if offer.colors is None else offer.colors.size
        parts.update(swatch=len(offer.swatch), samples=samples, positions=len(encode_cells(cells_of(offer.points))))
    return {**+parts, "framing": len(body) - parts.total()}


class OfferDocument(Document):
    """A reference that passed the geometric check. Places are fractions of width and height; `swatch` is hex."""

    name: str
    sha256: str
    aspect: float
    box: tuple[float, float, float, float]
    corners: list[tuple[float, float]]
    inliers: int
    coverage: float
    points: list[tuple[float, float]]
    colors: list[tuple[int, int, int]] | None
    swatch: str


class MatchDocument(Document):
    """A match reply as JSON. `outcome` is found, nothing, partial or editions."""

    outcome: str
    inliers: int
    coverage: float
    offers: list[OfferDocument]


def reply_document(body: bytes) -> MatchDocument:
    """Turn a binary reply into its JSON form."""
    reply = MatchReply.from_bytes(body)
    offers = []
    for offer in reply.offers:
        lists = {name: value.tolist() for name, value in vars(offer).items() if isinstance(value, np.ndarray)}
        offers.append(OfferDocument.model_validate(vars(offer) | lists | {"swatch": offer.swatch.hex()}))
    return MatchDocument.model_validate(vars(reply) | {"outcome": reply.outcome.name.lower(), "offers": offers})


def _read_request_header(reader: Reader) -> tuple[str, int, float, int, tuple[str, ...]]:
    """Return the codec's fingerprint, the flags, the aspect, the number of features and the rejected tags."""
    reader.open(_REQUEST, VERSION)
    fingerprint, flags, width, height, count, rejected = reader.unpack(_REQUEST_HEADER)
    reader.require(flags <= _COLORS | _THOROUGH, "it has unknown flags")
    reader.require(width > 0 and height > 0, "its photo has no area")
    reader.require(count <= MAX_FEATURES, f"it has {count} features, and the limit is {MAX_FEATURES}")
    reader.require(rejected <= MAX_REJECTED, f"it rejects {rejected} references, and the limit is {MAX_REJECTED}")
    tags = tuple(reader.take(TAG_DIGITS // 2).hex() for _ in range(rejected))
    return fingerprint.hex(), flags, width / height, count, tags
