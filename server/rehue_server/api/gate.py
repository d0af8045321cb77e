"""Decides who is calling, and whether to let the request in, before any route runs and before any body is read."""

from urllib.parse import unquote_to_bytes

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from rehue_server.api.worker import token_of, worker_of
from rehue_server.tokens import ANYONE
from rehue_shared.errors import ForbiddenError, UnauthorizedError, UsageError
from rehue_shared.web import check_caller, shows_proxy

PUBLIC_PATHS = ("/healthz", "/openapi.json")


class Gate:
    """Middleware. Every path that is not public needs a token, so a new route is closed by default."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await _admit(Request(scope))
        await self._app(scope, receive, send)


async def _admit(request: Request) -> None:
    worker = worker_of(request)
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    token = await worker.identify(secret.strip() if scheme.lower() == "bearer" else "")
    if token is ANYONE and not worker.on_loopback:
        token = None  # a store that has lost its tokens must not open the server to the network
    check_caller(request, any_host=token is not ANYONE)
    public = request.scope["path"] in PUBLIC_PATHS
    if token is ANYONE and not public and shows_proxy(request):
        raise ForbiddenError(
            "This server has no tokens, so it refuses requests that come through a proxy or a tunnel. "
            "Its operator makes one with `rehue-server token add NAME --admin`; set REHUE_TOKEN to it."
        )
    if token is not None:
        request.scope["state"]["token"] = token
    elif not public:
        fault = "The token is unknown or revoked" if secret else "This server needs a token"
        raise UnauthorizedError(
            f"{fault}. Its operator makes one with `rehue-server token add`; set REHUE_TOKEN to it."
        )


async def require_utf8(request: Request) -> None:
    """Refuse a query that is not UTF-8: FastAPI would mend it, and so give different names one spelling."""
    try:
        unquote_to_bytes(request.scope["query_string"]).decode()
    except UnicodeDecodeError:
        raise UsageError("The query is not UTF-8. Encode names as UTF-8 before you percent-encode them.") from None


async def require_admin(request: Request) -> None:
    """Refuse an ordinary token. A dependency of the library's routes."""
    if not token_of(request).admin:
        raise ForbiddenError("The library needs an admin token, made with `rehue-server token add NAME --admin`.")
