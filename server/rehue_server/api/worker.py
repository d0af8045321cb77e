"""What one server process holds between start-up and shutdown."""

from collections.abc import Callable
from typing import TypeVar, cast

from fastapi import Request

from rehue_server.api.metrics import Metrics
from rehue_server.api.queues import WorkQueue
from rehue_server.service import LocalService
from rehue_server.settings import Settings
from rehue_server.tokens import Token, Tokens
from rehue_shared.addresses import is_loopback

LOCAL_THREADS = 2  # one can run Python while the other is inside NumPy or SQLite; more only fight over the GIL
CLUSTER_THREADS = 8  # these mostly wait for the cluster

T = TypeVar("T")


class Worker:
    """The service, and the threads that call it."""

    def __init__(self, settings: Settings) -> None:
        store = settings.open_store()
        threads = CLUSTER_THREADS if settings.opensearch else min(LOCAL_THREADS, settings.cores_each)
        depth = settings.queue_depth
        self._tokens = Tokens(store.documents)
        self._on_cluster = settings.opensearch is not None
        self.service = LocalService(store)
        self.metrics = Metrics()
        self.on_loopback = is_loopback(settings.host)
        self.checks = WorkQueue("checks", threads=threads, depth=depth)
        self.queries = WorkQueue("queries", threads=threads, depth=depth)
        # Never one thread, or the thumbnail of a huge image would hold up every listing and poll.
        self.others = WorkQueue("requests", threads=max(2, threads), depth=depth)
        # Decoding and SIFT release the GIL, so uploads can use all of this worker's cores.
        self.uploads = WorkQueue("uploads", threads=settings.cores_each, depth=depth)
        self.downloads = WorkQueue("downloads", threads=max(2, threads), depth=depth)

    async def identify(self, secret: str) -> Token | None:
        """Return what `Tokens.identify` does, without holding up the event loop."""
        if self._on_cluster:
            return await self.checks.run(self._tokens.identify, secret)
        # One row of SQLite, whose readers wait for no writer: that takes less than the trip to a thread.
        return self._tokens.identify(secret)

    def close(self) -> None:
        """Let running work finish, then close the store."""
        for queue in (self.checks, self.queries, self.others, self.uploads, self.downloads):
            queue.close()
        self.service.close()


def worker_of(request: Request) -> Worker:
    """Return the worker that the app's lifespan made."""
    return cast(Worker, request.scope["state"]["worker"])


def token_of(request: Request) -> Token:
    """Return the token that the gate accepted."""
    return cast(Token, request.scope["state"]["token"])


async def call_service(request: Request, work: Callable[[LocalService], T]) -> T:
    """Call the service as the request's owner, in the queue of all that is no query, upload or download."""
    worker, owner = worker_of(request), token_of(request).owner
    with worker.others.place(owner):
        return await worker.others.run(work, worker.service.for_owner(owner))
