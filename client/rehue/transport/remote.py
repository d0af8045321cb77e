"""A server across a network. docs/operating/http.md describes the routes."""

import copy
import random
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from time import sleep
from typing import NamedTuple, Self, TypeVar
from urllib.parse import urlencode

import httpx
from pydantic import ValidationError

from rehue_shared.addresses import is_loopback
from rehue_shared.errors import RehueError, TooLargeError, UnavailableError, UnreachableError, UsageError
from rehue_shared.limits import MAX_REFERENCE_BYTES
from rehue_shared.wire.documents import AddedReference, Document, ReferencePage, StyleInfo, StyleList, Training
from rehue_shared.wire.problem import PROBLEM_JSON, TYPE_PREFIX, Problem

TIMEOUT = httpx.Timeout(60.0, connect=5.0)  # seconds of silence; an upload may wait behind many others
ATTEMPTS = 5  # rides out a restart of a worker or a full queue, and still fails within seconds
FIRST_PAUSE = 0.05  # seconds before the second attempt, unless the server names a time; doubles each time
LONGEST_PAUSE = 15.0  # a server that asks for more patience than this is reported instead

BINARY = "application/octet-stream"
HOST_PATTERN = re.compile(rb"[\w.:-]+")
TOKEN_PATTERN = re.compile(r"[A-Za-z0-9._~+/-]+=*")  # RFC 6750

D = TypeVar("D", bound=Document)


@dataclass(frozen=True)
class Exchange:
    """The bytes of one HTTP request and its response. Headers include the first line and the blank one."""

    headers_up: int
    headers_down: int
    body_up: int
    body_down: int


class _Reply(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0]


class RemoteService:
    """A `Service` over HTTP. It connects on first use."""

    def __init__(self, url: str, token: str | None = None, *, timeout: httpx.Timeout = TIMEOUT) -> None:
        address = _parse_address(url)
        self.url = str(address).rstrip("/")
        self._headers = _authorization(token)
        self._observer: Callable[[Exchange], None] = lambda _exchange: None
        verify = address.scheme == "https"  # plain HTTP has no certificate to check, and loading the roots is slow
        try:
            # With a transport of its own, a client ignores the proxies of the environment.
            direct = httpx.HTTPTransport(verify=verify) if is_loopback(address.host) else None
            self._http = httpx.Client(verify=verify, timeout=timeout, transport=direct)
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise UsageError(
                f"The proxy or the SSL_CERT_FILE that the environment names cannot be used: {error}"
            ) from error

    def observed_by(self, observer: Callable[[Exchange], None]) -> Self:
        """Return a view on the same connections that reports each exchange, retries included."""
        view = copy.copy(self)
        view._observer = observer
        return view

    def codec(self) -> bytes:
        return self._call("GET", "codec", expect=BINARY)

    def match(self, body: bytes) -> bytes:
        return self._call("POST", "match", body, expect=BINARY)

    def enhance(self, body: bytes) -> bytes:
        return self._call("POST", "enhance", body, expect=BINARY)

    def add_reference(self, name: str, image: bytes, *, replace: bool = False) -> AddedReference:
        if len(image) > MAX_REFERENCE_BYTES:  # the server would say so too, but only after the upload
            raise TooLargeError(f"The file is over the limit of {MAX_REFERENCE_BYTES:,} bytes. Add a smaller copy.")
        return self._document(AddedReference, "PUT", _target("references", name=name, replace=int(replace)), image)

    def list_references(self, *, after: str = "", search: str = "", limit: int = 100) -> ReferencePage:
        return self._document(ReferencePage, "GET", _target("references", after=after, search=search, limit=limit))

    def reference_image(self, name: str) -> bytes:
        return self._call("GET", _target("references/image", name=name), expect=BINARY)

    def reference_thumbnail(self, name: str) -> bytes:
        return self._call("GET", _target("references/thumbnail", name=name), expect="image/jpeg")

    def remove_reference(self, name: str) -> None:
        self._call("DELETE", _target("references", name=name))

    def list_styles(self) -> list[StyleInfo]:
        return self._document(StyleList, "GET", "styles").styles

    def upload_signatures(self, style: str, job: str, batch: int, body: bytes) -> None:
        self._call("PUT", _target("styles/batches", name=style, job=job, batch=batch), body)

    def start_training(self, style: str, job: str) -> Training:
        return self._document(Training, "PUT", _target("styles/jobs", name=style, job=job))

    def training(self, style: str, job: str) -> Training:
        return self._document(Training, "GET", _target("styles/jobs", name=style, job=job))

    def remove_style(self, name: str) -> None:
        self._call("DELETE", _target("styles", name=name))

    def close(self) -> None:
        self._http.close()

    def _document(self, kind: type[D], method: str, target: str, body: bytes = b"") -> D:
        try:
            return kind.model_validate_json(self._call(method, target, body, expect="application/json"))
        except ValidationError as error:
            raise self._foreign("JSON of another shape") from error

    def _call(self, method: str, target: str, body: bytes = b"", *, expect: str | None = None) -> bytes:
        """Return the body of a reply of the expected media type. With None, expect no content."""
        try:
            # Not `build_request`, which would add 110 bytes of headers that the server ignores.
            request = httpx.Request(method, f"{self.url}/v1/{target}", content=body, headers=self._headers)
        except httpx.InvalidURL as error:
            raise UsageError("The name is too long to send.") from error
        reply = self._persist(request)
        if reply.status == 204 if expect is None else (reply.status, reply.media_type) == (200, expect):
            return reply.body
        raise self._failure(reply)

    def _persist(self, request: httpx.Request) -> _Reply:
        """Send a request, and again while that is safe and may help."""
        for attempt in range(ATTEMPTS):
            last = attempt == ATTEMPTS - 1
            pause = FIRST_PAUSE * 2**attempt
            try:
                reply = self._exchange(request)
            except httpx.TransportError as error:
                if last or not _may_resend(request, error):
                    raise UnreachableError(
                        f"No answer from {self.url} ({str(error) or type(error).__name__}). "
                        "Check the address, and that `rehue-server run` is running there."
                    ) from error
            else:
                if reply.status not in (429, 503):
                    return reply
                asked = reply.headers.get("retry-after", "")
                pause = max(pause, float(asked)) if asked.isdecimal() else pause
                if last or pause > LONGEST_PAUSE:
                    break
            sleep(pause * random.uniform(1, 1.25))  # clients that were refused together come back apart
        return reply

    def _exchange(self, request: httpx.Request) -> _Reply:
        headers_up = _head_size(b"%b %b HTTP/1.1" % (request.method.encode(), request.url.raw_path), request.headers)
        headers_down, body, connected = 0, bytearray(), True
        try:
            with closing(self._http.send(request, stream=True)) as response:
                status_line = b"HTTP/1.1 200 " + response.extensions["reason_phrase"]
                headers_down = _head_size(status_line, response.headers)
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > MAX_REFERENCE_BYTES:
                        raise self._foreign("more bytes than any reply has")
            return _Reply(response.status_code, response.headers, bytes(body))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            connected = False
            raise
        finally:
            if connected:
                self._observer(Exchange(headers_up, headers_down, len(request.content), len(body)))

    def _failure(self, reply: _Reply) -> RehueError:
        if reply.media_type == PROBLEM_JSON and TYPE_PREFIX.encode() in reply.body:
            try:
                return Problem.model_validate_json(reply.body).to_error()
            except ValidationError:
                return self._foreign("problem details of another shape")
        if reply.status in (429, 502, 503, 504):
            return UnavailableError(f"{self.url} is overloaded or down (HTTP {reply.status}). Try again later.")
        if reply.status == 413:
            return TooLargeError(f"A proxy in front of {self.url} refuses a body of this size. Raise its limit.")
        if "location" in reply.headers:
            return self._foreign(f"a redirect to {reply.headers['location']!r}")
        return self._foreign(f"HTTP {reply.status}")

    def _foreign(self, answer: str) -> UnreachableError:
        return UnreachableError(f"{self.url} does not look like a rehue server: it sent {answer}. Check the address.")


def _parse_address(url: str) -> httpx.URL:
    advice = "Write it like http://127.0.0.1:8470, with no query, and give a token in REHUE_TOKEN."
    try:
        address = httpx.URL(url.strip())
        address.raw_host.decode().encode("idna")  # as the resolver will, which refuses empty and overlong labels
        usable = (
            address.scheme in ("http", "https")
            and HOST_PATTERN.fullmatch(address.raw_host)
            and 0 < (address.port or 80) < 2**16
        )
    except (httpx.InvalidURL, UnicodeError):
        usable = False
    if not usable or address.userinfo or "?" in url or "#" in url:
        # The address is not repeated, as it may hold a password.
        raise UsageError(f"The server's address is not a plain http or https URL. {advice}")
    return address


def _authorization(token: str | None) -> dict[str, str]:
    token = (token or "").strip()
    if not token:
        return {}
    if not TOKEN_PATTERN.fullmatch(token):
        raise UsageError("The token has characters that no token has. Copy it as `rehue-server token add` printed it.")
    return {"Authorization": f"Bearer {token}"}


def _target(path: str, **query: str | int) -> str:
    """Put names in the query, where no client or proxy resolves their dots and slashes."""
    try:
        return f"{path}?{urlencode(query)}"
    except UnicodeEncodeError as error:
        raise UsageError(f"{error.object!r} is not valid Unicode. Use another name.") from error


def _may_resend(request: httpx.Request, error: httpx.TransportError) -> bool:
    if isinstance(error, httpx.TimeoutException):
        return False  # the caller has waited long enough
    # A removal that did arrive would, sent again, report a missing name or remove its successor.
    return isinstance(error, httpx.ConnectError) or request.method != "DELETE"


def _head_size(first_line: bytes, headers: httpx.Headers) -> int:
    return len(first_line) + sum(len(name) + len(b": \r\n") + len(value) for name, value in headers.raw) + 4
