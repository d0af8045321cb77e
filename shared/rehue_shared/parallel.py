"""Work on many items at once, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

AHEAD = 4  # items queued for each thread: enough that one slow item leaves no core idle


def in_order(work: Callable[[Item], Output], items: Iterable[Item], *, threads: int) -> Generator[Output, None, None]:
    """Yield `work(item)` for each item in turn. When closed early, finish what has begun and drop the rest.

    Ctrl-C waits for nothing.
    """
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Output]] = deque()
    wait = True
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)
