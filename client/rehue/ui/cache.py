"""A cache of bounded size."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

Item = TypeVar("Item")


class LruCache(Generic[Item]):
    """Items by key. Past `capacity`, those unused for longest go first. The newest stays, whatever its size."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._items: OrderedDict[str, tuple[Item, int]] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, key: str, item: Item, size: int = 1) -> None:
        """Hold an item, in place of any other under its key."""
        with self._lock:
            self._items[key] = item, size
            self._items.move_to_end(key)
            while len(self._items) > 1 and sum(taken for _, taken in self._items.values()) > self._capacity:
                self._items.popitem(last=False)

    def get(self, key: str) -> Item | None:
        """Return an item, if it is still there."""
        with self._lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key][0]

    def items(self) -> list[Item]:
        """List the items, the one unused for longest first."""
        with self._lock:
            return [item for item, _ in self._items.values()]

    def discard(self, key: str) -> None:
        """Let an item go, if it is still there."""
        with self._lock:
            self._items.pop(key, None)
