"""The one interface that SQLite and OpenSearch stand behind. Everything here is safe to call from many threads.

A write that has returned is durable, and every process sees it. A store that cannot give a whole answer raises
`StorageError` or `UnavailableError`, and never answers in part.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from rehue_server.retrieval.entry import Entry
    from rehue_server.retrieval.postings import Index
    from rehue_shared.wire.documents import ReferenceInfo

Outcome = Literal["added", "replaced", "unchanged", "taken"]


@dataclass(frozen=True)
class OpenSearchOptions:
    """Where a cluster is, and how a new library is laid out in it."""

    url: str
    """One node, or several separated by commas."""
    user: str | None = None
    password: str | None = None
    ca_file: str | None = None
    """Certificates to trust instead of the usual ones."""
    prefix: str = "rehue"
    """Starts the name of every index, so that a cluster can hold several libraries."""
    shards: int = 2
    """Of each large index. Fixed once the library exists."""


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


class Store(Protocol):
    """A library of references with its index, and the documents kept beside it."""

    @property
    def documents(self) -> Documents:
        """The documents."""

    def index(self) -> Index:
        """Return the index as it stands, for one request."""

    def put(self, references: Sequence[Reference], *, replace: bool = False) -> list[Outcome]:
        """Store references of distinct names. Each is stored whole or not at all."""

    def close(self) -> None:
        """Finish background work, and release files and connections."""
