"""Keeps a process's resident memory near what it uses, where glibc would let it creep up.

glibc gives each thread a heap of its own, which keeps what the largest job on that thread needed. Rare jobs, such as a
merge or a large thumbnail, would thus raise one heap after another for as long as a server runs.
"""

import ctypes
import os
import platform
import time
from functools import cache

TRIM_SECONDS = 1  # how long freed memory stays resident, against the page faults of taking it again
_LARGEST_BLOCK = 24 * 2**20
_M_ARENA_MAX = -8  # of <malloc.h>


def share_one_heap() -> None:
    """Make the threads of this process, and of those that it starts, allocate from one heap. Call before any starts."""
    if _has_glibc() and "MALLOC_ARENA_MAX" not in os.environ:
        os.environ["MALLOC_ARENA_MAX"] = "1"  # read only when a process starts
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@cache
def keep_freed_memory() -> None:
    """Let the heap keep some tens of freed megabytes, so that SIFT's pyramid and a painter's strips can reuse them.

    glibc gives memory back once more is free than twice the largest block freed so far. Faulting those pages in
    again costs SIFT a sixth of its time, and a strip up to four fifths.
    """
    bytes(_LARGEST_BLOCK)  # never touched, so never resident


def keep_trimming() -> None:
    """Hand the heap's free pages back to the system from time to time. For a daemon thread."""
    if _has_glibc():
        trim = ctypes.CDLL(None).malloc_trim
        while True:
            time.sleep(TRIM_SECONDS)
            trim(ctypes.c_size_t(0))


def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"
