"""A server across a network. docs/operating/http.md describes the routes."""

import copy
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Self, TypeVar
from urllib.parse import urlencode

import httpx
from pydantic import ValidationError

from rehue.transport.session import OVERLOADED, HttpSession, Observer, Reply
from rehue_shared.errors import RehueError, TooLargeError, UnavailableError, UnreachableError, UsageError
from rehue_shared.fields import Fields, check_catalog
from rehue_shared.limits import MAX_BATCH_BYTES, MAX_REFERENCE_BYTES
from rehue_shared.names import check_name
from rehue_shared.wire.documents import (
    AddedReference,
    Document,
    FieldsByName,
    FieldsOutcome,
    Names,
    Order,
    ReferencePage,
    StyleInfo,
    StyleList,
    StyleLook,
    Training,
    TrainingInfo,
    TrainingList,
)
from rehue_shared.wire.problem import PROBLEM_JSON, TYPE_PREFIX, Problem

BINARY = "application/octet-stream"
HOST_PATTERN = re.compile(rb"[\w.:-]+")
TOKEN_PATTERN = re.compile(r"[A-Za-z0-9._~+/-]+=*")  # RFC 6750

D = TypeVar("D", bound=Document)


class RemoteService:
    """A `Service` over HTTP. It connects on first use."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self._headers = _authorization(token)
        self._session = HttpSession(_parse_address(url))
        self._observer: Observer = lambda _exchange: None
        self.url = self._session.url

    def observed_by(self, observer: Observer) -> Self:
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

    def list_references(
        self, *, after: str = "", search: str = "", limit: int = 100, order: Order = "name"
    ) -> ReferencePage:
        target = _target("references", after=after, search=search, limit=limit, order=order)
        return self._document(ReferencePage, "GET", target)

    def set_fields(self, rows: Mapping[str, Fields]) -> FieldsOutcome:
        bodies = (FieldsByName(fields=batch).to_json() for batch in _batches(check_catalog(rows)))
        outcomes = [self._document(FieldsOutcome, "PUT", "references/fields", body) for body in bodies]
        return FieldsOutcome(
            updated=sum(outcome.updated for outcome in outcomes),
            unchanged=sum(outcome.unchanged for outcome in outcomes),
            missing=[name for outcome in outcomes for name in outcome.missing],
        )

    def reference_fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        body = Names(names=[check_name(name, what="reference") for name in names]).to_json()
        return self._document(FieldsByName, "POST", "fields", body).fields

    def reference_image(self, name: str) -> bytes:
        return self._call("GET", _target("references/image", name=name), expect=BINARY)

    def reference_thumbnail(self, name: str) -> bytes:
        return self._call("GET", _target("references/thumbnail", name=name), expect="image/jpeg")

    def remove_reference(self, name: str) -> None:
        self._call("DELETE", _target("references", name=name))

    def list_styles(self) -> list[StyleInfo]:
        return self._document(StyleList, "GET", _target("styles", revisions=1)).styles

    def style_look(self, name: str) -> StyleLook:
        return self._document(StyleLook, "GET", _target("styles/look", name=name))

    def upload_signatures(self, style: str, job: str, batch: int, body: bytes) -> None:
        self._call("PUT", _target("styles/batches", name=style, job=job, batch=batch), body)

    def start_training(self, style: str, job: str) -> Training:
        return self._document(Training, "PUT", _target("styles/jobs", name=style, job=job))

    def training(self, style: str, job: str) -> Training:
        return self._document(Training, "GET", _target("styles/jobs", name=style, job=job))

    def list_trainings(self) -> list[TrainingInfo]:
        return self._document(TrainingList, "GET", "styles/trainings").trainings

    def remove_style(self, name: str) -> None:
        self._call("DELETE", _target("styles", name=name))

    def close(self) -> None:
        self._session.close()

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
        reply = self._session.send(request, self._observer)
        if reply.status == 204 if expect is None else (reply.status, reply.media_type) == (200, expect):
            return reply.body
        raise self._failure(reply)

    def _failure(self, reply: Reply) -> RehueError:
        if reply.media_type == PROBLEM_JSON and TYPE_PREFIX.encode() in reply.body:
            try:
                return Problem.model_validate_json(reply.body).to_error()
            except ValidationError:
                return self._foreign("problem details of another shape")
        if reply.status in OVERLOADED:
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


def _batches(rows: dict[str, dict[str, str]]) -> Iterator[dict[str, dict[str, str]]]:
    """Group rows into bodies within the server's limit."""
    batch, size = dict[str, dict[str, str]](), 0
    for name, fields in rows.items():
        batch[name] = fields
        size += len(json.dumps([name, fields], ensure_ascii=False).encode())
        if size > MAX_BATCH_BYTES // 2:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch
