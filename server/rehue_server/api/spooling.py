"""Large bodies wait in temporary files, so that a slow caller holds neither memory nor a thread."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from io import BytesIO
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO

from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from rehue_server.api.worker import token_of, worker_of
from rehue_server.service import LocalService
from rehue_shared.errors import StorageError, UnavailableError
from rehue_shared.web import stream_body

IN_MEMORY_BYTES = 256 * 2**10  # of each body; times the depth of a queue, this is what slow callers can hold
_CHUNK_BYTES = 128 * 2**10
_without_disk = threading.Semaphore(4)  # downloads held in memory, so that a library on a full disk can be exported


@asynccontextmanager
async def spooled_body(request: Request, limit: int) -> AsyncIterator[IO[bytes]]:
    """Receive a body, and yield it as a file to read."""
    try:
        with SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
            await stream_body(request, limit, file.write)
            file.seek(0)
            yield file
    except OSError as error:
        raise StorageError(f"Cannot keep the upload: {error.strerror}. Check the free space in TMPDIR.") from error


class Download(Response):
    """Calls the service in the queue of downloads, and keeps its place there until the caller has read the result."""

    def __init__(self, work: Callable[[LocalService], bytes], media_type: str) -> None:
        super().__init__(media_type=media_type)
        self._work = work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        worker, owner = worker_of(Request(scope)), token_of(Request(scope)).owner
        with worker.downloads.place(owner), ExitStack() as cleanup:

            def prepare() -> IO[bytes]:
                body = self._work(worker.service.for_owner(owner))
                self.headers["content-length"] = str(len(body))
                return _spool(body, cleanup) if len(body) > IN_MEMORY_BYTES else BytesIO(body)

            file = await worker.downloads.run(prepare)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while chunk := file.read(_CHUNK_BYTES):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})


def _spool(body: bytes, cleanup: ExitStack) -> IO[bytes]:
    with suppress(OSError), ExitStack() as unless_written:
        file = unless_written.enter_context(TemporaryFile())
        file.write(body)
        file.seek(0)
        cleanup.push(unless_written.pop_all())
        return file
    if not _without_disk.acquire(blocking=False):
        raise UnavailableError("The server's disk is full, and it has other downloads under way. Try again.")
    cleanup.callback(_without_disk.release)
    return BytesIO(body)
