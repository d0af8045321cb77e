"""Requests to one server: each within a deadline, and sent again while the server is briefly away or busy."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import NamedTuple

import httpx

from rehue_shared.addresses import is_loopback
from rehue_shared.errors import UnreachableError, UsageError
from rehue_shared.limits import MAX_REFERENCE_BYTES

CONNECT_SECONDS = 5.0
ANSWER_SECONDS = 60.0  # for a whole exchange, and the longest silence in it; an upload may wait behind many others
MIN_BYTES_A_SECOND = 2000  # the bodies may take so much longer; a 2G link moves more
OUTAGE_SECONDS = 20.0  # of asking again: enough for a restart, against how soon a dead server is reported
FIRST_OUTAGE_SECONDS = 3.0  # for a server that has not answered yet, whose address may just be wrong
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 1.0  # seconds between attempts, doubling, unless the server names a time
OVERLOADED = (429, 502, 503, 504)


@dataclass(frozen=True)
class Exchange:
    """The bytes of one HTTP request and its response. Headers include the first line and the blank one."""

    headers_up: int
    headers_down: int
    body_up: int
    body_down: int


Observer = Callable[[Exchange], None]


class Reply(NamedTuple):
    """A response, read whole."""

    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0]


class _Attempt:
    """One exchange, on a thread of its own. httpx limits only silences, and nothing can wake a thread that is in it."""

    def __init__(self, client: httpx.Client, request: httpx.Request) -> None:
        self._client, self._request = client, request
        self._outcomes: SimpleQueue[Reply | Exception] = SimpleQueue()
        self._headers_down, self._body, self._abandoned = 0, bytearray(), False

    def run(self) -> Reply:
        start = time.monotonic()
        threading.Thread(target=self._exchange, name="request", daemon=True).start()
        try:
            while (left := start + self._allowed_seconds() - time.monotonic()) > 0:
                try:
                    outcome = self._outcomes.get(timeout=min(left, 0.5))  # on Windows, Ctrl-C ends no wait
                except Empty:
                    continue
                if isinstance(outcome, Exception):
                    raise outcome
                return outcome
            raise httpx.ReadTimeout("timed out")
        finally:
            self._abandoned = True

    def cancel(self, error: Exception) -> None:
        self._outcomes.put(error)

    def counts(self) -> Exchange:
        request = self._request
        headers_up = _head_size(b"%b %b HTTP/1.1" % (request.method.encode(), request.url.raw_path), request.headers)
        return Exchange(headers_up, self._headers_down, len(request.content), len(self._body))

    def _allowed_seconds(self) -> float:
        return ANSWER_SECONDS + (len(self._request.content) + len(self._body)) / MIN_BYTES_A_SECOND

    def _exchange(self) -> None:
        try:
            with closing(self._client.send(self._request, stream=True)) as response:
                status_line = b"HTTP/1.1 200 " + response.extensions["reason_phrase"]
                self._headers_down = _head_size(status_line, response.headers)
                for chunk in response.iter_raw():
                    self._body += chunk
                    if self._abandoned or len(self._body) > MAX_REFERENCE_BYTES:
                        raise httpx.DecodingError("it sends more bytes than any reply has")
            self._outcomes.put(Reply(response.status_code, response.headers, bytes(self._body)))
        except Exception as error:
            self._outcomes.put(error)


class HttpSession:
    """Safe to share between threads, which then share their patience: a dead server is waited for only once."""

    def __init__(self, address: httpx.URL) -> None:
        self.url = str(address).rstrip("/")
        verify = address.scheme == "https"  # plain HTTP has no certificate to check, and loading the roots is slow
        try:
            # With a transport of its own, a client ignores the proxies of the environment.
            direct = httpx.HTTPTransport(verify=verify) if is_loopback(address.host) else None
            timeout = httpx.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS)
            self._client = httpx.Client(verify=verify, timeout=timeout, transport=direct)
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise UsageError(
                f"The proxy or the SSL_CERT_FILE that the environment names cannot be used: {error}"
            ) from error
        self._attempts: set[_Attempt] = set()
        self._closed = threading.Event()
        self._has_answered = False
        self._outage: tuple[float, float] | None = None  # when its first failure came, and its latest

    def send(self, request: httpx.Request, observe: Observer) -> Reply:
        """Send a request, and again while that is safe and may help. Raise `UnreachableError` if no reply comes."""
        pause, first_failure = FIRST_PAUSE, float("inf")
        while True:
            try:
                reply = self._attempt(request, observe)
            except httpx.RequestError as error:
                first_failure = min(first_failure, self._note_failure())
                if not (_may_resend(request, error) and self._wait(pause, since=first_failure)):
                    raise UnreachableError(
                        f"No answer from {self.url} ({str(error) or type(error).__name__}). "
                        "Check the address, and that `rehue-server run` is running there."
                    ) from error
            else:
                self._has_answered = True
                if reply.status not in OVERLOADED:
                    self._outage = None
                    return reply
                first_failure = min(first_failure, self._note_failure())
                asked = reply.headers.get("retry-after", "")
                wanted = max(pause, float(asked)) if asked.isdecimal() else pause
                if not (_may_resend(request, reply) and self._wait(wanted, since=first_failure)):
                    return reply
            pause = min(2 * pause, LONGEST_PAUSE)

    def close(self) -> None:
        """Close the connections, and end at once the requests that other threads are waiting for."""
        self._closed.set()
        for attempt in self._attempts.copy():
            attempt.cancel(self._closed_error())
        self._client.close()

    def _attempt(self, request: httpx.Request, observe: Observer) -> Reply:
        attempt, connected = _Attempt(self._client, request), False
        self._attempts.add(attempt)
        try:
            if self._closed.is_set():
                raise self._closed_error()
            connected = True
            return attempt.run()
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            connected = False
            raise
        finally:
            self._attempts.discard(attempt)
            if connected:
                observe(attempt.counts())

    def _note_failure(self) -> float:
        """Return when the present outage began. A failure after a long quiet begins a new one."""
        now, outage = time.monotonic(), self._outage
        began = outage[0] if outage and now - outage[1] < OUTAGE_SECONDS else now
        self._outage = began, now
        return began

    def _wait(self, seconds: float, *, since: float) -> bool:
        """Pause before another attempt, or tell that there is no time for one."""
        if time.monotonic() + seconds > since + (OUTAGE_SECONDS if self._has_answered else FIRST_OUTAGE_SECONDS):
            return False
        self._closed.wait(seconds * random.uniform(1, 1.25))  # clients that were refused together come back apart
        return True

    def _closed_error(self) -> UnreachableError:
        return UnreachableError(f"The connection to {self.url} was closed before it answered.")


def _may_resend(request: httpx.Request, failure: httpx.RequestError | Reply) -> bool:
    if isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout):
        return True
    if isinstance(failure, httpx.TimeoutException | httpx.DecodingError):
        return False  # the caller has waited long enough
    # A removal that did arrive would, sent again, report a missing name or remove its successor.
    return request.method != "DELETE" or (isinstance(failure, Reply) and failure.status in (429, 503))


def _head_size(first_line: bytes, headers: httpx.Headers) -> int:
    return len(first_line) + sum(len(name) + len(b": \r\n") + len(value) for name, value in headers.raw) + 4
