"""A library in either store: the engine's three parts, joined by the index that both share."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from rehue_server.retrieval.postings import Index
from rehue_server.retrieval.vocabulary import Vocabulary, default_vocabulary
from rehue_server.store.contract import Documents, PutStatus, Reference, References, Segments
from rehue_server.store.index.manifest import Build, Manifest, ManifestStore, fresh_name
from rehue_server.store.index.merging import Merger, is_due
from rehue_server.store.index.reader import Reader
from rehue_server.store.index.snapshot import EmptyIndex
from rehue_shared.errors import CodecMismatchError, MessageError, RehueError, StorageError, UnavailableError

VOCABULARY = "vocabulary"  # the kind of the documents that hold them, by fingerprint

_log = logging.getLogger(__name__)


class Store:
    """Safe to share between threads, and to open in many processes at once. Close it when done."""

    def __init__(
        self, documents: Documents, references: References, segments: Segments, *, release: Callable[[], None]
    ) -> None:
        self.documents, self.references = documents, references
        self.manifests = ManifestStore(documents)
        self.merger = Merger(self.manifests, references, segments)
        self._reader = Reader(self.manifests, references, segments, self._recover)
        self._release = release
        self._vocabularies: dict[str, Vocabulary] = {}
        self._background = ThreadPoolExecutor(1, thread_name_prefix="merging")
        self._queued = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def index(self) -> Index:
        """Return the index as it stands, for one request."""
        build = self.whole_manifest().current
        if build is None:
            return EmptyIndex(default_vocabulary())
        return self._reader.snapshot(build, self.vocabulary(build))

    def whole_manifest(self) -> Manifest:
        """Return the manifest, unless the library is only part of one."""
        manifest = self.manifests.read()
        if manifest.migrating:
            raise UnavailableError(
                "This library is an unfinished copy. Let `rehue-server migrate` end, or run it again."
            )
        return manifest

    def vocabularies(self) -> list[Vocabulary]:
        """Return those that a new reference needs entries for. A new library takes its own copy of the shipped one."""
        builds = self.whole_manifest().builds or self.adopt(default_vocabulary()).builds
        return [self.vocabulary(build) for build in builds]

    def vocabulary(self, build: Build) -> Vocabulary:
        """Return the vocabulary of a build."""
        vocabulary = self._vocabularies.get(build.vocabulary) or self._load(build)
        self._remember(vocabulary)
        return vocabulary

    def stored_vocabulary(self, fingerprint: str) -> Vocabulary | None:
        """Read a vocabulary from the store, unless it is missing or differs from its fingerprint."""
        stored = self.documents.get(VOCABULARY, fingerprint)
        try:
            vocabulary = Vocabulary.from_bytes(stored.value if stored else b"")
        except MessageError:
            return None
        return vocabulary if vocabulary.fingerprint == fingerprint else None

    def adopt(self, vocabulary: Vocabulary) -> Manifest:
        """Give a library its first vocabulary. One that has a vocabulary keeps it."""
        build = self.new_build(vocabulary)
        return self.manifests.change(lambda manifest: manifest.changed(current=manifest.current or build))

    def new_build(self, vocabulary: Vocabulary) -> Build:
        """Store a vocabulary, and return an empty build under it, for the manifest."""
        self.documents.put(VOCABULARY, vocabulary.fingerprint, vocabulary.to_bytes())
        self._remember(vocabulary)
        return Build(name=fresh_name(), vocabulary=vocabulary.fingerprint, kind=vocabulary.codec.kind)

    def put(self, references: Sequence[Reference], *, replace: bool = False, mend: bool = False) -> list[PutStatus]:
        """Store references of distinct names, searchable on return."""
        outcomes = self.references.put(references, replace=replace, mend=mend)
        self.merge_soon()
        return outcomes

    def remove(self, name: str) -> bool:
        """Delete a reference, and tell whether it existed."""
        existed = self.references.remove(name)
        self.merge_soon()
        return existed

    def sweep(self) -> None:
        """Delete what the manifest no longer leads to."""
        self.references.sweep()
        self.merger.sweep()

    def merge_soon(self) -> None:
        """Have the background thread look for merging to do."""
        if self._queued.acquire(blocking=False):
            self._background.submit(self._merge)

    def close(self) -> None:
        """Finish the merging under way, and release files and connections."""
        self._background.shutdown()
        self._reader.close()
        self._release()

    def _merge(self) -> None:
        self._queued.release()
        try:
            if is_due(self.manifests.read()):
                self.merger.settle(wait=False)
        except RehueError as error:  # the tail still answers, and the next write tries again
            _log.warning("Merging the index is put off: %s", error)
        except Exception:
            _log.exception("Merging the index failed.")

    def _recover(self, segment: str) -> None:
        if self.merger.recover(segment):
            _log.warning("Segment %s of the index was lost or damaged, and has been made again.", segment)
        self.merge_soon()

    def _load(self, build: Build) -> Vocabulary:
        stored = self.stored_vocabulary(build.vocabulary)
        if stored is None and not self.manifests.read().build(build.name):
            raise CodecMismatchError("The library was retrained during this request. Ask again.")
        if stored is None:
            raise StorageError("The library's vocabulary is missing or damaged. Run: rehue-server retrain")
        return stored

    def _remember(self, vocabulary: Vocabulary) -> None:
        if vocabulary.fingerprint not in self._vocabularies:  # two at most are in use at a time
            self._vocabularies = dict([*self._vocabularies.items(), (vocabulary.fingerprint, vocabulary)][-2:])
