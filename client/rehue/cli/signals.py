"""Ctrl-C and SIGTERM, which both end a command with status 130 and no half file."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rehue_shared.files import abandon_writes

INTERRUPTED = 130

_signaled = threading.Event()


def handle_signals() -> None:
    """Raise KeyboardInterrupt for the first signal. A second one ends the process on the spot."""
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a shell's background job ignores it
        signal.signal(signal.SIGINT, _interrupt)


@contextmanager
def ending_at_once() -> Iterator[None]:
    """If a signal breaks off the block, end the process too. Its threads may be deep in an encoder or a request."""
    try:
        yield
    except (KeyboardInterrupt, Exception):
        _exit_if_signaled()
        raise


def _exit_if_signaled() -> None:
    if _signaled.is_set():
        abandon_writes()
        os._exit(INTERRUPTED)


def _interrupt(*_: object) -> None:
    _exit_if_signaled()
    _signaled.set()
    raise KeyboardInterrupt
