"""The photos that the process holds for the page: in memory alone, and only so many bytes of them."""

import secrets
import threading
from collections import OrderedDict
from typing import Generic, TypeVar

from rehue_shared.errors import NotFoundError

Item = TypeVar("Item")


class PhotoGoneError(NotFoundError):
    """The shelf has let this photo go. The page answers by sending it again."""

    slug = "photo-gone"


class Shelf(Generic[Item]):
    """Items under ids that cannot be guessed. Past `capacity` bytes, those unused for longest go first.

    The last two stay whatever their size, since a photo and its one-off reference are needed together.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._items: OrderedDict[str, tuple[Item, int]] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, item: Item, size: int) -> str:
        """Hold an item that takes `size` bytes, and return its id."""
        key = secrets.token_hex(12)
        with self._lock:
            self._items[key] = item, size
            while len(self._items) > 2 and sum(taken for _, taken in self._items.values()) > self._capacity:
                self._items.popitem(last=False)
        return key

    def get(self, key: str) -> Item:
        """Return an item, or raise `PhotoGoneError`."""
        with self._lock:
            if key not in self._items:
                raise PhotoGoneError("rehue no longer holds this photo, as others needed the room. Try again.")
            self._items.move_to_end(key)
            return self._items[key][0]

    def discard(self, key: str) -> None:
        """Let an item go, if it is still there."""
        with self._lock:
            self._items.pop(key, None)
