"""The one interface that SQLite and OpenSearch stand behind: documents, references, and the index's segments.

Everything is safe to call from many threads. A write that has returned is durable, and every process sees it. A store
that cannot give a whole answer raises `StorageError` or `UnavailableError`, and never answers in part.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from rehue_shared.errors import StorageError
from rehue_shared.limits import MAX_PAGE

if TYPE_CHECKING:
    from rehue_server.retrieval.entry import Entry
    from rehue_server.retrieval.postings import Candidate
    from rehue_server.store.index.segment import Segment, SortedPostings
    from rehue_shared.arrays import Integers
    from rehue_shared.fields import Fields
    from rehue_shared.wire.documents import Order, ReferenceInfo

FORMAT = 2  # of the tables, the indices and the manifest

PutStatus = Literal["added", "replaced", "unchanged", "taken"]


@dataclass(frozen=True)
class OpenSearchOptions:
    """Where a cluster is, and how a new library is laid out in it."""

    url: str
    """One node, or several separated by commas."""
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    """Certificates to trust instead of the usual ones."""
    prefix: str = "rehue"
    """Starts the name of every index, so that a cluster can hold several libraries."""
    shards: int = 2
    """Of each large index. Fixed once the library exists."""
    cache_mb: int = 256
    """Of posting blocks that each process keeps. They never change, so they cannot go stale."""


@dataclass(frozen=True)
class Stored:
    """A document. Its version changes with every write, and never comes back."""

    value: bytes
    version: str


class Documents(Protocol):
    """Bytes by kind and key: tokens, styles, trainings and their batches."""

    def get(self, kind: str, key: str) -> Stored | None:
        """Return a document, if it exists."""

    def version(self, kind: str, key: str) -> str | None:
        """Return a document's version without reading its value."""

    def kinds(self) -> list[str]:
        """List the kinds of which there are documents, in order."""

    def keys(self, kind: str, prefix: str = "") -> list[str]:
        """List the keys that start with `prefix`, in order."""

    def put(self, kind: str, key: str, value: bytes) -> str:
        """Write a document whatever was there, and return its version."""

    def swap(self, kind: str, key: str, value: bytes, *, expected: str | None) -> str | None:
        """Write only over the version `expected` (None: only if absent). Return the new version, or None if not."""

    def update(self, kind: str, key: str, change: Callable[[bytes | None], bytes]) -> bytes:
        """Replace the value with `change(value)` atomically, and return it. `change` may be called more than once."""

    def delete(self, kind: str, key: str) -> bool:
        """Delete a document, and tell whether it existed."""


@dataclass(frozen=True)
class Reference:
    """An image file, and its entry under each of the library's vocabularies, by fingerprint."""

    info: ReferenceInfo
    image: bytes
    entries: Mapping[str, Entry]


@dataclass(frozen=True)
class Record:
    """A stored reference. Its id is never used again, not even by its replacement."""

    id: int
    info: ReferenceInfo


class References(Protocol):
    """Names, fields and image files, and the entries made from the files for each build of the index."""

    def put(self, references: Sequence[Reference], *, replace: bool, mend: bool = False) -> list[PutStatus]:
        """Store references of distinct names, each whole or not at all, and enter them in the manifest.

        A name keeps its fields, which only `put_fields` changes. With `mend`, even an equal file is replaced.
        Raises `CodecMismatchError` if a retraining has made their entries out of date.
        """

    def remove(self, name: str) -> bool:
        """Delete a reference, leave its tombstone in the manifest, and tell whether it existed."""

    def find(self, name: str) -> Record | None:
        """Look a name up."""

    def page(self, *, after: str, search: str, limit: int, order: Order = "name") -> list[Record]:
        """List the references that sort after the name `after`, and whose `listing.search_text` has `search`."""

    def fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Fetch the fields of those references that exist."""

    def put_fields(self, rows: Mapping[str, Fields]) -> dict[str, bool]:
        """Replace the fields of those references that exist, and tell for each whether they changed."""

    def count(self) -> int:
        """Count the references."""

    def images(self, ids: Sequence[int]) -> dict[int, bytes]:
        """Fetch the files of those references that still exist."""

    def entries(self, build: str, ids: Sequence[int]) -> dict[int, Entry]:
        """Fetch the entries of those references that have one."""

    def candidates(self, build: str, ids: Sequence[int]) -> dict[int, Candidate]:
        """Fetch what verification needs of those references that still exist."""

    def put_entries(self, build: str, entries: Mapping[int, Entry]) -> None:
        """Give references their entries for a staged build, skipping those that no longer exist."""

    def builds(self) -> set[str]:
        """Name the builds of which there are entries, whatever the manifest says."""

    def sweep(self) -> None:
        """Delete the entries of builds that the manifest no longer lists, and what interrupted writes left."""

    def audit(self) -> list[str]:
        """Describe any damage that the engine itself can find."""


class Segments(Protocol):
    """Where the index's immutable segments lie. All of it can be made again from the entries."""

    def write(self, name: str, members: Integers, parts: Iterable[SortedPostings]) -> None:
        """Store a segment durably. The parts follow one another in order of word."""

    def open(self, name: str) -> Segment:
        """Open a segment without reading its postings, or raise `LostSegmentError`."""

    def sweep(self, keep: Collection[str]) -> None:
        """Delete every other segment. Only under the lock."""

    def lock(self, *, wait: bool) -> AbstractContextManager[bool]:
        """Take the right to write segments, which passes on if its holder dies. Tells whether it was taken."""


def all_records(references: References) -> Iterator[Record]:
    """Page through a library. One that is there throughout is listed once, whatever else changes."""
    after = ""
    while page := references.page(after=after, search="", limit=MAX_PAGE):
        yield from page
        after = page[-1].info.name


def put_status(held: str | None, sha256: str, *, replace: bool, mend: bool = False) -> PutStatus:
    """Decide what a file with this hash does to a name that holds the hash `held`, or nothing."""
    if held is None:
        return "added"
    if held == sha256:
        return "replaced" if mend else "unchanged"
    return "replaced" if replace else "taken"


def check_format(found: int, place: object) -> None:
    """Refuse a library whose layout this release does not know."""
    if found > FORMAT:
        raise StorageError(
            f"The library in {place} has format {found}, from a newer rehue; this one reads {FORMAT}. Upgrade rehue."
        )
