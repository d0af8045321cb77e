"""What matching reads of a library, whichever store holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_shared.arrays import Bytes, Integers, Mask
from rehue_shared.records import record

if TYPE_CHECKING:
    from rehue_server.retrieval.originals import Originals


@record
class Postings:
    """The features of live references that fell on the words asked for, one row each, in any order."""

    asked: Integers
    """(n,) the place of each row's word in the array that was asked for. A word asked twice is answered twice."""
    references: Integers
    """(n,) the id of each row's reference. Stores count ids up, so an array as long as the highest is affordable."""
    codes: Bytes
    """(n, code_bytes) as in the reference's `Entry`. The rows need not be adjacent in memory."""
    lengths: Integers
    """(words,) how many rows each word has."""

    def only(self, kept: Mask) -> "Postings":
        """Keep some rows."""
        rows = np.flatnonzero(kept)
        asked = self.asked.take(rows)
        lengths = np.bincount(asked, minlength=len(self.lengths))
        return Postings(asked, self.references.take(rows), self.codes.take(rows, axis=0), lengths)


@dataclass(frozen=True)
class Candidate:
    """A reference, as verification and the reply need it."""

    name: str
    sha256: str
    features: bytes
    swatch: bytes
    has_fields: bool = False
    """Whether it has catalog fields, which spares a client the request for them if not."""
    id: int = 0


class Index(Protocol):
    """One unchanging view of a library, good for one request."""

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary that its entries were described with."""

    @property
    def size(self) -> int:
        """The number of live references."""

    @property
    def originals(self) -> "Originals":
        """What is derived on demand from the references' files."""

    def postings(self, words: Integers) -> Postings:
        """Look up a flat array of words, which may repeat."""

    def candidates(self, references: Sequence[int]) -> list[Candidate]:
        """Fetch references by id, in the order asked, leaving out those that were removed meanwhile."""

    def named(self, name: str) -> Candidate | None:
        """Fetch a reference by name."""

    def members(self, folder: str) -> Integers:
        """Return the ids of the references in a folder and its subfolders."""


class Subset:
    """An `Index` in which only some references get votes, so that others cannot crowd them off a shortlist."""

    def __init__(self, index: Index, references: Integers, *, invert: bool = False) -> None:
        self.vocabulary, self.originals = index.vocabulary, index.originals
        self.size = index.size - len(references) if invert else len(references)
        self._index, self._references, self._invert = index, references, invert

    def postings(self, words: Integers) -> Postings:
        """Look up words among these references or, if inverted, among all others."""
        found = self._index.postings(words)
        return found.only(np.isin(found.references, self._references, invert=self._invert))

    def candidates(self, references: Sequence[int]) -> list[Candidate]:
        """Fetch references by id."""
        return self._index.candidates(references)

    def named(self, name: str) -> Candidate | None:
        """Fetch any reference of the whole library by name."""
        return self._index.named(name)

    def members(self, folder: str) -> Integers:
        """Return the ids in a folder of the whole library."""
        return self._index.members(folder)
