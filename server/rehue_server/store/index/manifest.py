"""The one document that says what the index consists of. Its version is the library's generation."""

import secrets
from collections.abc import Callable, Collection, Sequence
from typing import Self

from pydantic import ValidationError

from rehue_server.store.contract import Documents, Reference
from rehue_shared.choices import FeatureKind
from rehue_shared.errors import CodecMismatchError, StorageError
from rehue_shared.wire.documents import Document

KIND, _KEY = "library", "manifest"


class DamagedManifestError(StorageError):
    """The manifest cannot be parsed. It can be made again from the references."""

    def __init__(self) -> None:
        super().__init__("The library's manifest is damaged. Run: rehue-server check")


def fresh_name() -> str:
    """A name for a segment or a build that no process has used."""
    return secrets.token_hex(8)


class _Part(Document):
    def changed(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class SegmentInfo(_Part):
    """A segment, and how many references it holds, dead ones included."""

    name: str
    references: int


class Build(_Part):
    """The index under one vocabulary. Each reference is in one segment or in the tail, and perhaps also dead."""

    name: str
    vocabulary: str
    kind: FeatureKind
    segments: tuple[SegmentInfo, ...] = ()
    tail: tuple[int, ...] = ()
    dead: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        """The number of references, dead ones included."""
        return sum(segment.references for segment in self.segments) + len(self.tail)

    def rewritten(
        self,
        *,
        segments: Collection[SegmentInfo] = (),
        tail: Collection[int] = (),
        dead: Collection[int] = (),
        into: Sequence[SegmentInfo] = (),
    ) -> Self:
        """Exchange some segments, tail and tombstones for new segments, unless someone else already has."""
        if not (set(segments) <= set(self.segments) and set(tail) <= set(self.tail)):
            return self
        return self.changed(
            segments=(*_without(self.segments, segments), *into),
            tail=_without(self.tail, tail),
            dead=_without(self.dead, dead),
        )


class Manifest(_Part):
    """The build that answers queries and, during a retraining, the one that will follow it."""

    current: Build | None = None
    staged: Build | None = None
    retraining: str | None = None
    """Names the one run that may fill the staged build."""
    migrating: bool = False
    """The library is an unfinished copy."""

    @property
    def builds(self) -> list[Build]:
        """Every write goes to all of these."""
        return [build for build in (self.current, self.staged) if build]

    def build(self, name: str) -> Build | None:
        """Find a build that is still in use."""
        return next((build for build in self.builds if build.name == name), None)

    def with_build(self, name: str, change: Callable[[Build], Build]) -> Self:
        """Change a build, if it is still in use."""
        slots = {"current": self.current, "staged": self.staged}
        return self.changed(**{slot: change(held) for slot, held in slots.items() if held and held.name == name})

    def with_references(self, *, added: Sequence[int] = (), removed: Sequence[int] = ()) -> Self:
        """Append to the tail and to the tombstones of every build."""

        def extended(build: Build | None) -> Build | None:
            return build and build.changed(tail=(*build.tail, *added), dead=tuple({*build.dead, *removed}))

        return self.changed(current=extended(self.current), staged=extended(self.staged))

    def builds_for(self, references: Sequence[Reference]) -> list[Build]:
        """Return the builds, once sure that the references bring an entry for each."""
        needed = {build.vocabulary for build in self.builds}
        if not needed or any(not needed <= reference.entries.keys() for reference in references):
            raise CodecMismatchError("The library was retrained while this reference was added. Add it again.")
        return self.builds


class ManifestStore:
    """Reads and changes the manifest, parsing it once a generation."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._seen: tuple[str | None, Manifest] = None, Manifest()

    def read(self) -> Manifest:
        """Return the latest manifest: the same object for as long as nothing changes."""
        generation, manifest = self._seen
        if self._documents.version(KIND, _KEY) != generation and (stored := self._documents.get(KIND, _KEY)):
            manifest = _parse(stored.value)
            self._seen = stored.version, manifest
        return manifest

    def current_name(self) -> str | None:
        """Name the current build. A damaged manifest has none, so that references can still be listed and exported."""
        try:
            current = self.read().current
        except DamagedManifestError:
            return None
        return current.name if current else None

    def replace(self, manifest: Manifest) -> None:
        """Write a manifest over one that is damaged."""
        self._documents.put(KIND, _KEY, manifest.model_dump_json().encode())

    def change(self, change: Callable[[Manifest], Manifest]) -> Manifest:
        """Apply a pure function to the manifest atomically, and return the result."""
        return _parse(self._documents.update(KIND, _KEY, lambda old: change(_parse(old)).model_dump_json().encode()))


def _parse(value: bytes | None) -> Manifest:
    try:
        return Manifest.model_validate_json(b"{}" if value is None else value)
    except ValidationError as error:
        raise DamagedManifestError from error


def _without(items: tuple[object, ...], gone: Collection[object]) -> tuple[object, ...]:
    dropped = set(gone)
    return tuple(item for item in items if item not in dropped)
