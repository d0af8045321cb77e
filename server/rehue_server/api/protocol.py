"""Limits on the part of a request that comes before the app sees it. uvicorn's fast parser has none."""

import asyncio
from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from rehue_shared.errors import MessageError, TooLargeError, UnavailableError
from rehue_shared.wire.problem import PROBLEM_JSON, RETRY_SECONDS, Problem

MAX_HEAD_BYTES = 32 * 2**10  # the request line and the headers
HEAD_SECONDS = 30  # to send them, from the connection's start or its last answer; also ends an idle connection
UNREAD_SECONDS = 30  # for which a caller may read nothing of an answer
MAX_CONNECTIONS = 768  # of one worker; leaves the store some of the 1,024 files that a process may usually open


class BoundedProtocol(HttpToolsProtocol):
    """Closes a connection whose next request's head is too long or too late, that reads nothing, or is one too many."""

    _deadline: asyncio.TimerHandle
    _unread: asyncio.TimerHandle | None = None
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()
        if len(self.connections) > MAX_CONNECTIONS:
            self._refuse(503, UnavailableError.slug, "The server has too many connections. Try again in a moment.")

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        self._stop_unread_timer()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        self._unread = self.loop.call_later(UNREAD_SECONDS, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        self._stop_unread_timer()
        super().resume_writing()

    def data_received(self, data: bytes) -> None:
        # What was read stays counted until it proves to be body, so endless trailers are stopped as well.
        self._head_bytes += len(data)
        try:
            self._parse(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._refuse(400, MessageError.slug, "This is not plain HTTP. Check the address, and percent-encode names.")
        if self._head_bytes > MAX_HEAD_BYTES:
            self._refuse(431, TooLargeError.slug, f"The request's head is over {MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._deadline.cancel()
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        self._deadline.cancel()
        if not self.pipeline:
            self._await_head()  # also bounds how long the rest of a refused body is read and dropped
        super().on_response_complete()
        if self.timeout_keep_alive_task:  # `_await_head` takes the place of uvicorn's timer for idle connections
            self.timeout_keep_alive_task.cancel()

    def _parse(self, data: bytes) -> None:
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as offer:
            # Java's client and `curl --http2` offer HTTP/2, and the parser then skips the body. So read the request
            # again without the offer.
            first_line = b"%b %b HTTP/1.1\r\n" % (self.parser.get_method(), self.url)
            headers = b"".join(b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade")
            self.parser = httptools.HttpRequestParser(self)
            self.parser.feed_data(first_line + headers + b"\r\n" + data[offer.args[0] :])

    def _await_head(self) -> None:
        self._deadline = self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def _stop_unread_timer(self) -> None:
        if self._unread:
            self._unread.cancel()

    def _refuse(self, status: int, slug: str, detail: str) -> None:
        if self.transport.is_closing():
            return
        body = Problem.of(status, slug, detail).model_dump_json()
        head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: {PROBLEM_JSON}\r\n"
        if status == 503:
            head += f"retry-after: {RETRY_SECONDS}\r\n"
        self.transport.write(f"{head}content-length: {len(body)}\r\nconnection: close\r\n\r\n{body}".encode())
        self.transport.close()
