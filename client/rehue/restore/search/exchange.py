"""One photo's requests: code them, count their bytes, and bring each reply's offers into the photo's coordinates."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from rehue.restore.search.selection import request_of
from rehue.restore.verify.photo import Window
from rehue_shared.codec import Codec
from rehue_shared.errors import MessageError
from rehue_shared.features import Features
from rehue_shared.geometry import project
from rehue_shared.records import record
from rehue_shared.swatch import Swatch, decode_swatch
from rehue_shared.wire.match import MAX_REJECTED, MatchReply, Offer
from rehue_shared.wire.reader import tag_of
from rehue_shared.wire.twins import TwinsReply, TwinsRequest


@record
class Question:
    """What a request asks of its features. `MatchRequest` explains the fields."""

    thorough: bool = False
    dense: bool = False
    scene: bool = False
    relatives: bool = False
    named: str = ""


class Exchange:
    """`ask` sends a request to the server and returns its reply."""

    def __init__(self, ask: Callable[[bytes], bytes], codec: Codec, *, colors: bool, within: str) -> None:
        self._ask, self.codec, self.colors, self._within = ask, codec, colors, within
        self._swatches: dict[str, Swatch] = {}
        self.replies: list[MatchReply] = []
        self.spent = 0
        """Bytes, both ways."""

    def offers(
        self,
        features: Features,
        window: Window,
        question: Question,
        *,
        rejected: Iterable[str] = (),
        held: Iterable[str] = (),
    ) -> list[tuple[Offer, Swatch]]:
        """Send a window's features. `held` are the hashes of earlier offers that are likely to come again."""
        request = replace(
            request_of(features, window.preview, self.codec),
            **vars(question),
            colors=self.colors,
            within=self._within,
            rejected=_tags(rejected),
            held=_tags(sha256 for sha256 in held if sha256 in self._swatches),
        )
        self.replies.append(MatchReply.from_bytes(self._send(request.to_bytes(self.codec))))
        return [(_in_photo(offer, window), self._swatch(offer)) for offer in self.replies[-1].offers]

    def twins(self, request: TwinsRequest) -> TwinsReply:
        """Ask what a reference's twins show where they differ."""
        return TwinsReply.from_bytes(self._send(replace(request, within=self._within).to_bytes()))

    def _send(self, body: bytes) -> bytes:
        reply = self._ask(body)
        self.spent += len(body) + len(reply)
        return reply

    def _swatch(self, offer: Offer) -> Swatch:
        if offer.swatch:
            self._swatches[offer.sha256] = decode_swatch(offer.swatch)
        if offer.sha256 not in self._swatches:
            raise MessageError("This match reply is damaged: a reference comes without its swatch.")
        return self._swatches[offer.sha256]


def _tags(hashes: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(tag_of, hashes)))[-MAX_REJECTED:]


def _in_photo(offer: Offer, window: Window) -> Offer:
    corners, points = (project(window.to_photo, places) for places in (offer.corners, offer.points))
    return replace(offer, corners=corners, points=points)
