"""Work on many items at once, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

AHEAD = 4  # items queued for each thread: enough that one slow item leaves no core idle
WAKE_SECONDS = 0.2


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
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)


def _result(future: Future[Output]) -> Output:
    """Wait in short steps. One long wait would miss a Ctrl-C that the system hands to another thread."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(WAKE_SECONDS)
    return future.result()
