"""How much of the machine a process has."""

import os

# The environment variables that size the libraries' own pools of threads.
LINEAR_ALGEBRA_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ALL_THREADS = (*LINEAR_ALGEBRA_THREADS, "OPENCV_FOR_THREADS_NUM", "VIPS_CONCURRENCY")


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def limit_threads(variables: tuple[str, ...]) -> None:
    """Keep libraries that are yet to be imported to one thread, unless the user has chosen.

    rehue spreads its work over the cores itself, and a second pool under that only gets in the way.
    """
    for variable in variables:
        os.environ.setdefault(variable, "1")
