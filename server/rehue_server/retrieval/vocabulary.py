"""A codec and the tree that was trained on its coefficients. A library's entries hold for one vocabulary only."""

import hashlib
import struct
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar

from rehue_server.retrieval.tree import Tree
from rehue_shared.codec import Codec
from rehue_shared.records import record
from rehue_shared.wire.reader import Reader

SHIPPED_VOCABULARY = Path(__file__).with_name("sift.vocabulary")
_MAGIC, _VERSION = b"RHV", 1


@record
class Vocabulary:
    """All that is learned for matching."""

    codec: Codec
    tree: Tree
    code_bytes: ClassVar[int] = 16
    """The length of the code in each posting."""

    @property
    def words(self) -> int:
        """Words are the integers below this."""
        return self.tree.words

    @cached_property
    def fingerprint(self) -> str:
        """Sixteen hex digits that tell this vocabulary from others."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    def to_bytes(self) -> bytes:
        """Write the codec, after its length, and the tree."""
        codec = self.codec.to_bytes()
        return _MAGIC + struct.pack("<BI", _VERSION, len(codec)) + codec + self.tree.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Vocabulary":
        """Read what `to_bytes` wrote, or raise `MessageError`."""
        reader = Reader(data, "vocabulary")
        reader.open(_MAGIC, _VERSION)
        vocabulary = cls(Codec.from_bytes(reader.take(*reader.unpack("I"))), Tree.read(reader))
        reader.close()
        return vocabulary


@cache
def default_vocabulary() -> Vocabulary:
    """Return the vocabulary that ships with rehue, which suits libraries of 1 to some 30,000 references."""
    return Vocabulary.from_bytes(SHIPPED_VOCABULARY.read_bytes())
