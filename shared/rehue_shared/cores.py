"""How much of the machine a process has."""

import os

LINEAR_ALGEBRA_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def limit_threads(*variables: str) -> None:
    """Keep linear algebra, and the libraries that these variables steer, to one thread unless the user has chosen.

    rehue spreads its work over the cores itself, and a second pool under that only gets in the way. Call this before
    the libraries are imported.
    """
    for variable in (*LINEAR_ALGEBRA_THREADS, *variables):
        os.environ.setdefault(variable, "1")


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
