"""How much of the machine a process has."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# The environment variables that size the libraries' own pools of threads.
LINEAR_ALGEBRA_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ALL_THREADS = (*LINEAR_ALGEBRA_THREADS, "OPENCV_FOR_THREADS_NUM", "VIPS_CONCURRENCY")

_limiting = threading.Lock()


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_threads(variables: tuple[str, ...]) -> None:
    """Keep libraries that are yet to be imported to one thread, unless the user has chosen.

    rehue spreads its work over the cores itself, and a second pool under that only gets in the way.
    """
    for variable in variables:
        os.environ.setdefault(variable, "1")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread during a job, in a program that has not called `limit_threads`.

    After each large product, OpenBLAS's spare threads spin for a while on the cores that painting needs. The limit is
    the whole process's, and only the thread that set it can lift it. So of overlapping jobs, only the first sets it.
    """
    if "OPENBLAS_NUM_THREADS" in os.environ or not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting.release()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
