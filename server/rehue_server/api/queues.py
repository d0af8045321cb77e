"""Bounded queues in front of thread pools. Each kind of work has its own, so that none can starve another."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import ParamSpec, TypeVar

from rehue_shared.errors import BusyError, UnavailableError

P = ParamSpec("P")
T = TypeVar("T")


class WorkQueue:
    """Holds at most `depth` requests, and at most half as many of one owner. For use on the event loop only."""

    def __init__(self, name: str, *, threads: int, depth: int) -> None:
        self._name = name
        self._depth = depth
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._held: Counter[str] = Counter()

    @contextmanager
    def place(self, owner: str) -> Iterator[None]:
        """Hold a place in the queue, or refuse at once."""
        if self._held[owner] >= self._depth // 2:
            raise BusyError(f"You have {self._held[owner]} {self._name} under way. Send fewer at a time.")
        if self._held.total() >= self._depth:
            raise UnavailableError(f"The server has too many {self._name} under way. Try again in a moment.")
        self._held[owner] += 1
        try:
            yield
        finally:
            self._held[owner] -= 1
            if not self._held[owner]:
                del self._held[owner]

    async def run(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run blocking work on one of the queue's threads."""
        return await asyncio.get_running_loop().run_in_executor(self._pool, partial(work, *args, **kwargs))

    def close(self) -> None:
        """Finish the work that has begun, and drop the rest."""
        self._pool.shutdown(cancel_futures=True)
