"""Work on many items at once, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

AHEAD = 4  # items queued for each thread: enough that one slow item leaves no core idle


def in_order(work: Callable[[Item], Outcome], items: Iterable[Item], *, threads: int) -> Generator[Outcome, None, None]:
    """Yield `work(item)` for each item in turn. When interrupted, finish what has begun and drop the rest."""
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
