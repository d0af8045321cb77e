"""Who may call the page, and what a browser may do with its answers."""

import hashlib
import re
import secrets
from collections.abc import Collection

from fastapi import Request
from fastapi.responses import PlainTextResponse
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rehue_shared.errors import RehueError, UnauthorizedError, UsageError
from rehue_shared.web import check_caller, problem_response

HEALTH_PATH = "/healthz"
APP_PATHS = ("/api/restore", "/api/enhance", "/openapi.json", HEALTH_PATH)  # all that another origin can be allowed
APP_HEADERS = ("Rehue-Status", "Rehue-Reference", "Rehue-Report", "Rehue-Suffix", "Rehue-Dropped")

_ORIGIN = re.compile(r"([a-z][a-z\d+.-]*)://([a-z\d_.-]+|\[[a-f\d:]+\])(:\d+)?/?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # with the next line: no script can turn a string into markup
    "trusted-types 'none'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",  # a browser's cache is a disk, too
}


def check_origin(text: str) -> str:
    """Return an origin as browsers write it, or raise `UsageError`."""
    if not (parts := _ORIGIN.fullmatch(text.lower())):
        raise UsageError(f"{text!r} is not an origin. Name each one like https://shop.example, with no path or '*'.")
    scheme, host, port = parts.groups("")
    return f"{scheme}://{host}{'' if port == _DEFAULT_PORTS.get(scheme) else port}"


class Guard:
    """Middleware that turns away other origins than those named and, if there is a secret, whoever lacks it."""

    def __init__(self, app: ASGIApp, *, secret: str, origins: Collection[str]) -> None:
        self._app = app
        self._secret = secret
        self._origins = origins
        # Outside the checks: a preflight has no secret, and an app must be able to read why it was refused.
        self._across_origins = CORSMiddleware(
            self._guard,
            allow_origins=list(origins),
            allow_methods=("GET", "POST"),
            allow_headers=("Authorization", "Content-Type"),
            allow_private_network=True,
            expose_headers=APP_HEADERS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif self._is_from_allowed_origin(Request(scope)):
            await self._across_origins(scope, receive, send)
        else:
            await self._guard(scope, receive, send)

    def _is_from_allowed_origin(self, request: Request) -> bool:
        return request.scope["path"] in APP_PATHS and request.headers.get("origin") in self._origins

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, headers, answer = Request(scope), dict(_HEADERS), self._app
        try:
            origins = self._origins if self._is_from_allowed_origin(request) else ()
            check_caller(request, any_host=bool(self._secret), origins=origins)
            if self._secret and scope["path"] != HEALTH_PATH:
                headers |= _admit(request, self._secret)
        except RehueError as error:
            answer = problem_response(error)
            if "text/html" in request.headers.get("accept", ""):
                answer = PlainTextResponse(str(error), error.status)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in headers.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await answer(scope, receive, send_with_headers)


def _admit(request: Request, secret: str) -> dict[str, str]:
    """Raise unless the request has the secret. Return the header that makes a browser remember it."""
    # Cookies ignore ports, so two pages on one machine must not share a name.
    cookie = f"rehue-{hashlib.sha256(request.headers.get('host', '').encode()).hexdigest()[:8]}"
    remembered = hashlib.sha256(secret.encode()).hexdigest()  # a secret may have characters that a cookie cannot
    in_link = request.query_params.get("secret", "")
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    offers = ((in_link, secret), (bearer, secret), (request.cookies.get(cookie, ""), remembered))
    if not any(secrets.compare_digest(offer.encode(), right.encode()) for offer, right in offers):
        raise UnauthorizedError(
            "This page needs its secret. Open the link that rehue printed when it last started. "
            "An app sends the secret as 'Authorization: Bearer SECRET'."
        )
    return {"set-cookie": f"{cookie}={remembered}; Path=/; HttpOnly; SameSite=Lax"} if in_link else {}
