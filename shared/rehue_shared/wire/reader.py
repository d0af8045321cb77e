"""Reading a binary message front to back, with every length checked before anything is allocated."""

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rehue_shared.errors import MessageError
from rehue_shared.limits import MAX_NAME_BYTES

_TAG_BYTES = 4


def tag_of(sha256: str) -> str:
    """Return the few hex digits by which a message refers to a reference."""
    return sha256[: 2 * _TAG_BYTES]


def pack_text(text: str) -> bytes:
    """Write a name in UTF-8, after its length."""
    return struct.pack("<H", len(text.encode())) + text.encode()


class Reader:
    """A cursor over bytes from outside. `what` names them in errors: "match request"."""

    def __init__(self, data: bytes, what: str) -> None:
        self._data, self._what = data, what
        self.offset = 0

    def open(self, magic: bytes, *versions: int) -> int:
        """Read the magic and the version byte, refuse any others, and return the version."""
        if self._data[: len(magic)] != magic:
            raise MessageError(f"This is not a rehue {self._what}.")
        self.offset = len(magic)
        (found,) = self.unpack("B")
        if found not in versions:
            raise MessageError(
                f"This {self._what} has version {found}, and this release reads version {max(versions)}. "
                "Upgrade rehue at the end that is older."
            )
        return int(found)

    def take(self, size: int) -> bytes:
        """Return the next `size` bytes."""
        self.require(self.offset + size <= len(self._data), "it is cut short")
        self.offset += size
        return self._data[self.offset - size : self.offset]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Return the next little-endian fields, by their `struct` layout."""
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def array(self, dtype: str, *shape: int) -> NDArray[Any]:
        """Return the next read-only array."""
        return np.frombuffer(self.take(np.dtype(dtype).itemsize * math.prod(shape)), dtype).reshape(shape)

    def text(self) -> str:
        """Return the next name, as `pack_text` wrote it."""
        (size,) = self.unpack("H")
        self.require(size <= MAX_NAME_BYTES, "a name is too long")
        return self.take(size).decode(errors="replace")

    def tags(self, count: int) -> tuple[str, ...]:
        """Return the next tags of references."""
        return tuple(self.take(_TAG_BYTES).hex() for _ in range(count))

    def rest(self) -> bytes:
        """Return all that is left."""
        return self.take(len(self._data) - self.offset)

    def close(self) -> None:
        """Refuse a message that goes on after its last field."""
        self.require(self.offset == len(self._data), "it goes on after its end")

    def require(self, condition: bool | np.bool_, fault: str) -> None:
        """Refuse the message unless `condition` holds."""
        if not condition:
            raise MessageError(f"This {self._what} is damaged: {fault}.")
