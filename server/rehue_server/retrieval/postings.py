"""What matching reads of a library, whichever store holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_shared.arrays import Bytes, Integers


@dataclass(frozen=True)
class Postings:
    """The features of live references that fell on the words asked for, one row each, in any order."""

    asked: Integers
    """(n,) the place of each row's word in the array that was asked for. A word asked twice is answered twice."""
    references: Integers
    """(n,) the id of each row's reference: any integer from 0 up."""
    codes: Bytes
    """(n, code_bytes) as in the reference's `Entry`."""


@dataclass(frozen=True)
class Candidate:
    """A reference, as verification and the reply need it."""

    name: str
    sha256: str
    features: bytes
    swatch: bytes
    has_fields: bool = False
    """Whether it has catalog fields, which spares a client the request for them if not."""


class Index(Protocol):
    """One unchanging view of a library, good for one request."""

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary that its entries were described with."""

    @property
    def size(self) -> int:
        """The number of live references."""

    def postings(self, words: Integers) -> Postings:
        """Look up a flat array of words, which may repeat."""

    def candidates(self, references: Sequence[int]) -> list[Candidate]:
        """Fetch references by id, in the order asked, leaving out those that were removed meanwhile."""
