"""Count what passes between one photo's job and the server."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from rehue.transport.traffic import Traffic
from rehue_shared.service import Service
from rehue_shared.wire.documents import FieldsByName, Names

if TYPE_CHECKING:
    from rehue.transport.remote import RemoteService
    from rehue.transport.session import Exchange

Parts = Callable[[bytes], Mapping[str, int]]
FAILED = "failed attempts"


class Meter:
    """Asks the embedded server, where each call is one request and has no headers."""

    def __init__(self, service: Service, traffic: Traffic) -> None:
        self.service = service
        self.traffic = traffic

    def match(self, body: bytes) -> bytes:
        """Send a match request."""
        from rehue_shared.wire.match import reply_parts, request_parts

        return self._ask(self.service.match, body, request_parts, reply_parts)

    def enhance(self, body: bytes) -> bytes:
        """Send an enhance request."""
        from rehue_shared.wire.enhance import reply_parts, request_parts

        return self._ask(self.service.enhance, body, request_parts, reply_parts)

    def codec(self) -> bytes:
        """Fetch the library's codec."""
        codec = self.service.codec()
        self._count({}, {"codec": len(codec)})
        return codec

    def fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Fetch the fields of those references that have any."""
        fields = self.service.reference_fields(names)
        asked, answered = Names(names=list(names)).to_json(), FieldsByName(fields=fields).to_json()
        self._count({"fields": len(asked)}, {"fields": len(answered)})
        return fields

    def _ask(self, route: Callable[[bytes], bytes], body: bytes, request_parts: Parts, reply_parts: Parts) -> bytes:
        reply = route(body)
        self._count(request_parts(body), reply_parts(reply))
        return reply

    def _count(self, up: Mapping[str, int], down: Mapping[str, int]) -> None:
        self.traffic.requests += 1
        self.traffic.up += Counter(up)
        self.traffic.down += Counter(down)


class HttpMeter(Meter):
    """Asks across a network, where a call may be refused or repeated. An exchange counts as failed until it is not."""

    def __init__(self, service: "RemoteService", traffic: Traffic) -> None:
        super().__init__(service.observed_by(self._observe), traffic)

    def _observe(self, exchange: "Exchange") -> None:
        super()._count({FAILED: exchange.body_up}, {FAILED: exchange.body_down})
        self.traffic.headers_up += exchange.headers_up
        self.traffic.headers_down += exchange.headers_down

    def _count(self, up: Mapping[str, int], down: Mapping[str, int]) -> None:
        self.traffic.up += Counter({**up, FAILED: -sum(up.values())})
        self.traffic.down += Counter({**down, FAILED: -sum(down.values())})
