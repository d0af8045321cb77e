"""The match request and its reply. docs/internals/wire-match.md gives every byte."""

import struct
from collections import Counter
from enum import IntEnum
from typing import Any

import numpy as np

from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.codec import Codec
from rehue_shared.codec.positions import cells_of, centers_of, decode_shapes, encode_cells, encode_shapes, read_cells
from rehue_shared.errors import CodecMismatchError, UsageError
from rehue_shared.limits import MAX_FEATURES, MAX_NAME_BYTES
from rehue_shared.records import record
from rehue_shared.wire import twins
from rehue_shared.wire.documents import Document
from rehue_shared.wire.reader import Reader, pack_text

VERSION = 2
VERSIONS = (1, 2)
"""A reply has its request's version. Version 1 lacks the request's optional parts and the offer's last."""
MAX_REJECTED = 32
MAX_OFFERS = 3
MAX_RELATIVES = 6  # offers in a reply to a request for them
DISTINCTIVE_SIDE = 12  # cells along each side of the map of what is distinctive
PATCH = 0.04  # side of the square whose mean color is sent, as a fraction of the reference's longer side
_REQUEST, _REPLY = b"RM", b"RA"
_REQUEST_HEADER = "4sBBBHB"  # codec, flags, width, height, features, rejected
_REPLY_HEADER = "BBHB"  # outcome, offers, and the best inliers and coverage seen
_OFFER_HEADER = "32sf4B8hHBHBHH"  # hash, aspect, box, corners, inliers, coverage; points, channels, name, swatch
_COLORS, _THOROUGH, _DENSE, _SCENE, _RELATIVES, _HELD, _WITHIN, _NAMED = (1 << bit for bit in range(8))
_FIELDS, _TWINS, _DISTINCTIVE, _PAIRS = (1 << bit for bit in range(4))
_CORNER_UNIT = 4096  # in 16 bits, a corner may lie 8 photos away


@record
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
    dense: bool = False
    """Check the likeliest references on more features, which the server derives from their files."""
    scene: bool = False
    """Beside `named`: match by epipolar geometry, and send the pairs of points with their colors."""
    relatives: bool = False
    """Beside `named`: offer those that share much of its design too, as the products of one line do."""
    held: tuple[str, ...] = ()
    """The tags of references whose swatches the client has."""
    within: str = ""
    """The folder of the library to search, or empty for all."""
    named: str = ""
    """The only reference to look at. It is offered even if the features do not place it."""
    version: int = VERSION

    def to_bytes(self, codec: Codec) -> bytes:
        """Code the request."""
        cells = cells_of(self.points)
        order = np.argsort(cells, kind="stable")
        sides = (max(1, round(255 * min(1, ratio))) for ratio in (self.aspect, 1 / self.aspect))
        optional = {
            _HELD: self.held and bytes([len(self.held)]) + bytes.fromhex("".join(self.held)),
            _WITHIN: self.within and pack_text(self.within),
            _NAMED: self.named and pack_text(self.named),
        }
        present = {flag: part for flag, part in optional.items() if isinstance(part, bytes)}
        flags = self.colors * _COLORS | self.thorough * _THOROUGH | self.dense * _DENSE | self.scene * _SCENE
        flags |= self.relatives * _RELATIVES | sum(present)
        header = (bytes.fromhex(codec.fingerprint), flags, *sides, len(cells), len(self.rejected))
        return b"".join(
            [
                _REQUEST + struct.pack(f"<B{_REQUEST_HEADER}", self.version, *header),
                bytes.fromhex("".join(self.rejected)),
                *present.values(),
                encode_cells(cells[order]),
                encode_shapes(self.sizes[order], self.angles[order]).tobytes(),
                codec.encode(self.coefficients[order]),
            ]
        )

    @classmethod
    def from_bytes(cls, body: bytes, codec: Codec) -> "MatchRequest":
        """Read a request from anywhere, or raise `MessageError` or `CodecMismatchError`."""
        reader = Reader(body, "match request")
        fingerprint, count, options = _read_request_header(reader)
        if fingerprint != codec.fingerprint:
            raise CodecMismatchError(
                f"The features were coded with codec {fingerprint}, and the library uses {codec.fingerprint}. "
                "Fetch it from /v1/codec and ask again."
            )
        points = centers_of(read_cells(reader, count))
        sizes, angles = decode_shapes(reader.array("u1", count))
        coefficients = codec.decode(reader.rest(), count)
        return cls(points=points, sizes=sizes, angles=angles, coefficients=coefficients, **options)


class Outcome(IntEnum):
    """Why a reply offers what it does."""

    FOUND = 0
    NOTHING = 1
    """No reference has enough features in the same arrangement."""
    PARTIAL = 2
    """A reference matches in a small part only, as a shared banner does."""


@record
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
    """(n, 3) the reference's mean color in a PATCH around each point, if asked for or beside `reference_points`."""
    swatch: bytes
    """Empty if the client holds it."""
    has_fields: bool = False
    twin_likeness: float = 0.0
    """The share of its detail that its nearest twin has too, or 0 if it has none."""
    distinctive: Mask | None = None
    """Over the box, where it differs from the references that share its template, if there are any."""
    reference_points: Floats | None = None
    """(n, 2) the partners of `points` in the reference, if a scene was asked for and found."""

    def to_bytes(self, version: int) -> bytes:
        """Code the offer."""
        cells, name = cells_of(self.points), self.name.encode()
        order = np.argsort(cells, kind="stable")
        colors = np.empty((len(cells), 0), np.uint8) if self.colors is None else self.colors
        corners = np.clip(np.rint(self.corners.ravel() * _CORNER_UNIT), -(2**15), 2**15 - 1).astype(int)
        place = (self.aspect, *(round(255 * edge) for edge in self.box), *corners)
        evidence = (self.inliers, round(255 * self.coverage))
        lengths = (*colors.shape, len(name), len(self.swatch))
        header = struct.pack(f"<{_OFFER_HEADER}", bytes.fromhex(self.sha256), *place, *evidence, *lengths)
        body = header + name + encode_cells(cells[order]) + colors[order].tobytes() + self.swatch
        if version == 1:
            return body
        flags, parts = self.has_fields * _FIELDS, b""
        if self.twin_likeness:
            flags, parts = flags | _TWINS, bytes([round(255 * self.twin_likeness)])
        if self.distinctive is not None:
            flags, parts = flags | _DISTINCTIVE, parts + np.packbits(self.distinctive).tobytes()
        if self.reference_points is not None:
            flags |= _PAIRS
            parts += np.clip(self.reference_points[order] * 256, 0, 255).astype(np.uint8).tobytes()
        return body + bytes([flags]) + parts

    @classmethod
    def read(cls, reader: Reader, version: int) -> "Offer":
        """Read what `to_bytes` wrote."""
        digest, aspect, left, top, right, bottom, *rest = reader.unpack(_OFFER_HEADER)
        *corners, inliers, coverage, count, channels, name_bytes, swatch_bytes = rest
        reader.require(1e-6 < aspect < 1e6 and left < right and top < bottom, "a reference has no area")
        reader.require(count <= MAX_FEATURES and name_bytes <= MAX_NAME_BYTES, "a length is out of range")
        reader.require(channels in (0, 3), "its colors are not RGB")
        name = reader.take(name_bytes).decode(errors="replace")
        points = centers_of(read_cells(reader, count))
        colors = reader.array("u1", count, 3) if channels else None
        swatch = reader.take(swatch_bytes)
        (flags,) = reader.unpack("B") if version > 1 else (0,)
        reader.require(flags < 2 * _PAIRS, "an offer has unknown flags")
        reader.require(not flags & _PAIRS or count * channels > 0, "a scene comes without colors")
        (likeness,) = reader.unpack("B") if flags & _TWINS else (0,)
        side = DISTINCTIVE_SIDE
        marked = np.unpackbits(reader.array("u1", side * side // 8)) if flags & _DISTINCTIVE else None
        return cls(
            name=name,
            sha256=digest.hex(),
            aspect=aspect,
            box=(left / 255, top / 255, right / 255, bottom / 255),
            corners=np.reshape(corners, (4, 2)) / _CORNER_UNIT,
            inliers=inliers,
            coverage=coverage / 255,
            points=points,
            colors=colors,
            swatch=swatch,
            has_fields=bool(flags & _FIELDS),
            twin_likeness=likeness / 255,
            distinctive=None if marked is None else marked.reshape(side, side) > 0,
            reference_points=(reader.array("u1", count, 2) + 0.5) / 256 if flags & _PAIRS else None,
        )


@record
class MatchReply:
    """The references that the photo seems to show, most inliers first, or why there is none."""

    outcome: Outcome
    inliers: int = 0
    """Of the best candidate, offered or not."""
    coverage: float = 0.0
    offers: tuple[Offer, ...] = ()

    def to_bytes(self, version: int = VERSION) -> bytes:
        """Code the reply."""
        offers = b"".join(offer.to_bytes(version) for offer in self.offers)
        header = (version, self.outcome, len(self.offers), self.inliers, round(255 * self.coverage))
        return _REPLY + struct.pack(f"<B{_REPLY_HEADER}", *header) + offers

    @classmethod
    def from_bytes(cls, body: bytes) -> "MatchReply":
        """Read a reply from anywhere, or raise `MessageError`."""
        reader = Reader(body, "match reply")
        version = reader.open(_REPLY, *VERSIONS)
        outcome, count, inliers, coverage = reader.unpack(_REPLY_HEADER)
        reader.require(outcome < len(Outcome) and (count > 0) == (outcome == Outcome.FOUND), "its outcome is unknown")
        reader.require(count <= MAX_RELATIVES, "it offers too many references")
        offers = tuple(Offer.read(reader, version) for _ in range(count))
        reader.close()
        return cls(Outcome(outcome), inliers, coverage / 255, offers)


def is_match(body: bytes) -> bool:
    """Whether a reply offers a reference, by its first bytes alone."""
    return twins.is_twins(body) or (body.startswith(_REPLY) and body[3:4] == bytes([Outcome.FOUND]))


def request_parts(body: bytes) -> dict[str, int]:
    """Split a request's bytes among framing, positions (with sizes and angles) and descriptors."""
    if twins.is_twins(body):
        return {"framing": len(body)}
    reader = Reader(body, "match request")
    count = _read_request_header(reader)[1]
    framing = reader.offset
    read_cells(reader, count)
    reader.take(count)
    return {"descriptors": len(body) - reader.offset, "positions": reader.offset - framing, "framing": framing}


def reply_parts(body: bytes) -> dict[str, int]:
    """Split a reply's bytes among swatch, samples (colors), positions and framing (with names and corners)."""
    if twins.is_twins(body):
        patches = len(twins.TwinsReply.from_bytes(body).atlas)
        return {"swatch": patches, "framing": len(body) - patches}
    parts: Counter[str] = Counter()
    for offer in MatchReply.from_bytes(body).offers:
        samples = 0 if offer.colors is None else offer.colors.size
        partners = 0 if offer.reference_points is None else offer.reference_points.size
        positions = len(encode_cells(cells_of(offer.points))) + partners
        parts.update(swatch=len(offer.swatch), samples=samples, positions=positions)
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
    has_fields: bool
    twin_likeness: float
    distinctive: list[list[bool]] | None
    reference_points: list[tuple[float, float]] | None


class MatchDocument(Document):
    """A match reply as JSON. `outcome` is found, nothing or partial."""

    outcome: str
    inliers: int
    coverage: float
    offers: list[OfferDocument]


def reply_document(body: bytes) -> MatchDocument:
    """Turn a binary reply into its JSON form."""
    if twins.is_twins(body):
        raise UsageError("A comparison of twins has no JSON form. Ask without `Accept: application/json`.")
    reply = MatchReply.from_bytes(body)
    offers = []
    for offer in reply.offers:
        lists = {name: value.tolist() for name, value in vars(offer).items() if isinstance(value, np.ndarray)}
        offers.append(OfferDocument.model_validate(vars(offer) | lists | {"swatch": offer.swatch.hex()}))
    return MatchDocument.model_validate(vars(reply) | {"outcome": reply.outcome.name.lower(), "offers": offers})


def _read_request_header(reader: Reader) -> tuple[str, int, dict[str, Any]]:
    """Return the codec's fingerprint, the number of features, and the request's other fields by name."""
    version = reader.open(_REQUEST, *VERSIONS)
    fingerprint, flags, width, height, count, rejected = reader.unpack(_REQUEST_HEADER)
    reader.require(version > 1 or flags <= _COLORS | _THOROUGH, "it has unknown flags")
    reader.require(width > 0 and height > 0, "its photo has no area")
    reader.require(count <= MAX_FEATURES, f"it has {count} features, and the limit is {MAX_FEATURES}")
    reader.require(rejected <= MAX_REJECTED, f"it rejects {rejected} references, and the limit is {MAX_REJECTED}")
    options = {
        "version": version,
        "aspect": width / height,
        "colors": bool(flags & _COLORS),
        "thorough": bool(flags & _THOROUGH),
        "dense": bool(flags & _DENSE),
        "scene": bool(flags & _SCENE),
        "relatives": bool(flags & _RELATIVES),
        "rejected": reader.tags(rejected),
        "held": reader.tags(*reader.unpack("B")) if flags & _HELD else (),
        "within": reader.text() if flags & _WITHIN else "",
        "named": reader.text() if flags & _NAMED else "",
    }
    return fingerprint.hex(), count, options
