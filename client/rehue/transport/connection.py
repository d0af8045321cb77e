"""A way to a server, embedded or remote, and the codec that its library wants."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rehue.transport.embedded import embedded_service
from rehue.transport.meter import HttpMeter, Meter
from rehue.transport.traffic import Traffic
from rehue_shared.errors import MessageError, OutputError
from rehue_shared.files import write_file
from rehue_shared.folders import cache_folder

if TYPE_CHECKING:
    from rehue_shared.codec import Codec


class EmbeddedConnection:
    """Runs the server in this process, over the folder `data` or, with None, in memory."""

    def __init__(self, data: Path | None) -> None:
        self.service = embedded_service(data)

    def meter(self, traffic: Traffic) -> Meter:
        """Return the service as one job sees it, counted into `traffic`."""
        return Meter(self.service, traffic)

    def known_codec(self) -> "Codec":
        """Return the codec to try first."""
        from rehue_shared.codec import Codec

        return Codec.from_bytes(self.service.codec())

    def remember_codec(self, codec: bytes) -> None:
        """Do nothing: the library is at hand."""


class RemoteConnection:
    """Talks to a server over HTTP, and keeps its codec in the cache folder."""

    def __init__(self, url: str, token: str | None) -> None:
        from rehue.transport.remote import RemoteService

        self.service = RemoteService(url, token)
        self._cached = cache_folder() / "codecs" / hashlib.sha256(url.encode()).hexdigest()[:16]

    def meter(self, traffic: Traffic) -> Meter:
        """Return the service as one job sees it, counted into `traffic`."""
        return HttpMeter(self.service, traffic)

    def known_codec(self) -> "Codec":
        """Return the codec that this server sent last, or else the shipped one."""
        from rehue_shared.codec import Codec, default_codec

        try:
            return Codec.from_bytes(self._cached.read_bytes())
        except (OSError, MessageError):
            return default_codec()

    def remember_codec(self, codec: bytes) -> None:
        """Keep a fetched codec for later runs. A cache that cannot be written only costs them a fetch."""
        with suppress(OutputError):
            write_file(self._cached, codec, overwrite=True)
