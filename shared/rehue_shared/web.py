"""What the server and the page both need to face a browser or a network. Needs the `ui` extra."""

import asyncio
import json
import re
from collections.abc import Callable, Collection
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rehue_shared.addresses import is_loopback
from rehue_shared.errors import (
    ForbiddenError,
    MessageError,
    RehueError,
    TooLargeError,
    TooSlowError,
    UnauthorizedError,
    UnavailableError,
    UsageError,
)
from rehue_shared.wire.problem import PROBLEM_JSON, RETRY_SECONDS, Problem

BODY_SECONDS = 20.0  # the longest silence within a body: patience with a bad link against held connections
MIN_BYTES_A_SECOND = 2000  # what a body must average once those seconds are over; a 2G link sends more
_PROXY_HEADER = re.compile(r"via|cdn-loop|.*(forwarded|real-ip|client-ip).*|(cf|ngrok|tailscale|x-envoy|x-original)-.*")


def check_caller(request: Request, *, any_host: bool, origins: Collection[str] = ()) -> None:
    """Raise `ForbiddenError` for a request that a web page of another origin than ours or `origins` has sent.

    Unless `any_host`, the Host must be a loopback name as well: a page can point its own name at 127.0.0.1, and is
    then of the same origin. Allow any host only where every request must carry a secret.
    """
    headers = request.headers
    host = headers.get("host", "")
    if not any_host and not _names_loopback(host):
        raise ForbiddenError("This server answers only under a loopback name, such as 127.0.0.1 or localhost.")
    if headers.get("origin") in origins:
        return
    # Browsers send no Origin with an <img> or <script> request, but they do say where it comes from.
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    own_origin = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
    if not own_origin or (from_elsewhere and not followed_link):
        raise ForbiddenError("Web pages of other origins may not call this server.")


def shows_proxy(request: Request) -> bool:
    """Tell whether a request bears the marks of a proxy or a tunnel, so that its caller may be anywhere."""
    # nginx adds no header unless told to, but it alone asks to close an HTTP/1.0 connection, which closes anyway.
    plain_nginx = request.scope["http_version"] == "1.0" and request.headers.get("connection") == "close"
    return plain_nginx or any(_PROXY_HEADER.fullmatch(name) for name in request.headers)


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


async def read_body(request: Request, limit: int) -> bytes:
    """Read a body into memory, as `stream_body` allows."""
    body = bytearray()
    await stream_body(request, limit, body.extend)
    return bytes(body)


async def stream_body(request: Request, limit: int, write: Callable[[bytes], object]) -> None:
    """Pass a body on in pieces, and stop as soon as it is known to be over `limit` bytes, or to come too slowly."""
    too_large = f"The request's body is over the limit of {limit:,} bytes. Send a smaller one."
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(too_large)
    clock = asyncio.get_running_loop().time
    start, size = clock(), 0
    try:
        async with asyncio.timeout(BODY_SECONDS) as deadline:
            async for chunk in request.stream():
                size += len(chunk)
                if size > limit:
                    raise TooLargeError(too_large)
                write(chunk)
                deadline.reschedule(BODY_SECONDS + min(clock(), start + size / MIN_BYTES_A_SECOND))
    except TimeoutError:
        raise TooSlowError("The request's body came too slowly. Try again on a better link.") from None
    except ClientDisconnect:
        raise MessageError("The connection closed before the request's body was complete.") from None


def problem_response(error: Exception) -> Response:
    """Answer with the problem details of an error. The text of an unexpected one is withheld."""
    headers: dict[str, str] = {}
    match error:
        case RehueError():
            problem = Problem.of(error.status, error.slug, str(error))
        case RequestValidationError():
            faults = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
            problem = Problem.of(UsageError.status, UsageError.slug, f"The request is not valid. {faults}.")
        case HTTPException():
            problem = Problem.of(error.status_code, "no-route", "No route has this method and path. Check the address.")
            headers.update(error.headers or {})
        case _:
            problem = Problem.of(RehueError.status, RehueError.slug, "rehue failed unexpectedly. Its log says where.")
    if isinstance(error, UnavailableError):
        headers["retry-after"] = str(RETRY_SECONDS)
    if isinstance(error, UnauthorizedError):
        headers["www-authenticate"] = "Bearer"
    # Unlike pydantic's encoder, this one takes the lone surrogates of a file name that is not UTF-8.
    return Response(json.dumps(dict(problem)), problem.status, headers, PROBLEM_JSON)


def answer_errors_as_problems(app: FastAPI) -> None:
    """Make every failure of the app's routes a problem details response."""

    async def handle(_request: Request, error: Exception) -> Response:
        return problem_response(error)

    for kind in (RehueError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, handle)
