"""A lock across servers that runs out unless its holder keeps renewing it.

It only spares double work. Should two ever hold it, the manifest takes one's segments and refuses the other's.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rehue_server.store.contract import Documents
from rehue_server.store.index.manifest import KIND
from rehue_shared.errors import UnavailableError

LEASE_SECONDS = 30  # how long a dead holder keeps others from merging, against the clock skew that is put up with
_KEY = "merging"  # holds the time at which the lease runs out


@contextmanager
def lease(documents: Documents, *, wait: bool) -> Iterator[bool]:
    """Hold the lease for the length of the block, and tell whether it was taken."""
    while not (version := _take(documents)) and wait:
        time.sleep(0.1)
    if not version:
        yield False
        return
    done = threading.Event()
    keeper = threading.Thread(target=_keep, args=(documents, version, done), name="lease")
    keeper.start()
    try:
        yield True
    finally:
        done.set()
        keeper.join()


def _take(documents: Documents) -> str | None:
    held = documents.get(KIND, _KEY)
    if held and float(held.value) > time.time():
        return None
    return _extend(documents, held.version if held else None)


def _extend(documents: Documents, version: str | None) -> str | None:
    return documents.swap(KIND, _KEY, b"%f" % (time.time() + LEASE_SECONDS), expected=version)


def _keep(documents: Documents, version: str, done: threading.Event) -> None:
    while not done.wait(LEASE_SECONDS / 3):
        with suppress(UnavailableError):
            version = _extend(documents, version) or version
    with suppress(UnavailableError):  # it runs out by itself
        documents.swap(KIND, _KEY, b"0", expected=version)
