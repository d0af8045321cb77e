"""The request and the reply of `POST /v1/enhance`. docs/internals/wire-enhance.md describes their bytes."""

import struct
from dataclasses import dataclass
from typing import Self

from rehue_shared.adjustment.auto import ADJUSTMENT_BYTES, Adjustment
from rehue_shared.adjustment.paper import CONTROLS, PaperAdjustment
from rehue_shared.choices import Method
from rehue_shared.errors import MessageError
from rehue_shared.limits import MAX_VARIANTS
from rehue_shared.signature.core import Core
from rehue_shared.signature.paper import PARTS, PaperSignature
from rehue_shared.wire.documents import Document
from rehue_shared.wire.reader import Reader

VERSION = 2
AnyAdjustment = Adjustment | PaperAdjustment

_METHODS = (Method.AUTO, Method.PAPER_3176, Method.PAPER_2744)  # by their number on the wire
_REQUEST, _REPLY = b"RE", b"Re"
_REPLY_FRAMING = 4


@dataclass(frozen=True)
class EnhanceRequest:
    """A photo's signature, and what is wanted for it. Each method gets only the signature that it reads."""

    method: Method
    style: str | None
    variants: int
    signature: Core | PaperSignature

    def to_bytes(self) -> bytes:
        name = (self.style or "").encode()
        header = struct.pack("<2sBBH", _REQUEST, VERSION, _pack_choice(self.method, self.variants), len(name))
        return header + name + self.signature.to_bytes()

    @classmethod
    def from_bytes(cls, body: bytes) -> Self:
        reader = Reader(body, "enhance request")
        reader.open(_REQUEST, VERSION)
        method, variants = _read_choice(reader)
        name = reader.take(*reader.unpack("H"))
        signature = (Core if method is Method.AUTO else PaperSignature).from_bytes(reader.rest())
        try:
            return cls(method, name.decode() or None, variants, signature)
        except UnicodeDecodeError as error:
            raise MessageError("The style's name in the enhance request is not UTF-8.") from error


@dataclass(frozen=True)
class EnhanceReply:
    """The best adjustment, then the runners-up that were asked for, if enough differ visibly."""

    method: Method
    adjustments: tuple[AnyAdjustment, ...]

    def to_bytes(self) -> bytes:
        header = struct.pack("<2sBB", _REPLY, VERSION, _pack_choice(self.method, len(self.adjustments)))
        return header + b"".join(adjustment.to_bytes() for adjustment in self.adjustments)

    @classmethod
    def from_bytes(cls, body: bytes) -> Self:
        reader = Reader(body, "enhance reply")
        reader.open(_REPLY, VERSION)
        method, count = _read_choice(reader)
        kind, size = (Adjustment, ADJUSTMENT_BYTES) if method is Method.AUTO else (PaperAdjustment, CONTROLS.size)
        adjustments = tuple(kind.from_bytes(reader.take(size)) for _ in range(count))
        reader.close()
        return cls(method, adjustments)


class EnhanceDocument(Document):
    """An enhance reply as JSON. Adjustments are best first, each as a recipe holds it."""

    method: Method
    adjustments: list[AnyAdjustment]


def reply_document(body: bytes) -> EnhanceDocument:
    """Translate a reply for a caller that accepts JSON."""
    reply = EnhanceReply.from_bytes(body)
    return EnhanceDocument(method=reply.method, adjustments=list(reply.adjustments))


def request_parts(body: bytes) -> dict[str, int]:
    """Tell what a request's bytes are spent on. The parts add up to its length."""
    signature = EnhanceRequest.from_bytes(body).signature
    parts = signature.parts() if isinstance(signature, Core) else PARTS
    return {**parts, "framing": len(body) - sum(parts.values())}


def reply_parts(body: bytes) -> dict[str, int]:
    """Tell what a reply's bytes are spent on. The parts add up to its length."""
    return {"parameters": len(body) - _REPLY_FRAMING, "framing": _REPLY_FRAMING}


def _pack_choice(method: Method, count: int) -> int:
    return _METHODS.index(method) << 4 | count


def _read_choice(reader: Reader) -> tuple[Method, int]:
    method, count = divmod(reader.unpack("B")[0], 16)
    reader.require(method < len(_METHODS), f"no method has the number {method}")
    reader.require(1 <= count <= MAX_VARIANTS, f"it names {count} variants, not 1 to {MAX_VARIANTS}")
    return _METHODS[method], count
