"""Who may call the page, and what a browser may do with its answers."""

import hashlib
import secrets

from fastapi import Request
from fastapi.responses import PlainTextResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rehue_shared.errors import RehueError, UnauthorizedError
from rehue_shared.web import check_caller, problem_response

HEALTH_PATH = "/healthz"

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


class Guard:
    """Middleware that turns other origins away and, if there is a secret, whoever lacks it."""

    def __init__(self, app: ASGIApp, *, secret: str | None) -> None:
        self._app = app
        self._secret = secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, headers, answer = Request(scope), dict(_HEADERS), self._app
        try:
            check_caller(request, any_host=self._secret is not None)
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
    in_link = request.query_params.get("secret", "")
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    offers = (in_link, bearer, request.cookies.get(cookie, ""))
    if not any(secrets.compare_digest(offer.encode(), secret.encode()) for offer in offers):
        raise UnauthorizedError(
            "This page needs its secret. Open the link that 'rehue ui' printed when it last started."
        )
    return {"set-cookie": f"{cookie}={secret}; Path=/; HttpOnly; SameSite=Lax"} if in_link else {}
