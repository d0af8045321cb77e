"""Where an owner's ledger, batches and trained styles lie in the store."""

import hashlib
import io
import time
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from pydantic import ValidationError

from rehue_server.store.contract import Documents
from rehue_server.styles.ledger import Job, Ledger
from rehue_shared.errors import StorageError

T = TypeVar("T")


@dataclass(frozen=True)
class StyleStorage:
    """One owner's documents. Their keys start with `key`, and no user's text is part of them."""

    documents: Documents
    key: str

    @classmethod
    def of(cls, documents: Documents, owner: str) -> Self:
        return cls(documents, hashlib.sha256(owner.encode()).hexdigest()[:32])

    def read(self) -> Ledger:
        stored = self.documents.get("ledger", self.key)
        return _parse(stored.value if stored else None)

    def change(self, step: Callable[[Ledger], T]) -> T:
        """Apply `step` to the ledger atomically, and return its result. If it raises, nothing changes."""
        results = []

        def rewrite(value: bytes | None) -> bytes:
            ledger = _parse(value)
            ledger.forget_old(time.time())
            results.append(step(ledger))
            return ledger.model_dump_json().encode()

        self.documents.update("ledger", self.key, rewrite)
        return results[-1]

    def put_batch(self, job: Job, number: int, body: bytes) -> None:
        self.documents.put("batch", f"{self.key}/{job.id}/{number}", body)

    def batch(self, job: Job, number: int) -> bytes:
        return self._value("batch", f"{self.key}/{job.id}/{number}")

    def put_style(self, job: Job, data: bytes) -> None:
        self.documents.put("style", f"{self.key}/{job.file}", data)

    def style(self, file: str) -> bytes:
        return self._value("style", f"{self.key}/{file}")

    def sweep(self) -> None:
        """Delete the batches and styles that the ledger no longer names."""
        # A document is written only after the ledger names its job. So listing first never condemns a new one.
        found = [(kind, key) for kind in ("batch", "style") for key in self.documents.keys(kind, f"{self.key}/")]
        ledger = self.change(lambda ledger: ledger)
        pending = {job.id for job in ledger.jobs.values() if job.pending}
        published = {f"{self.key}/{style.file}" for style in ledger.styles.values()}
        for kind, key in found:
            if key.split("/")[1] not in pending and not (kind == "style" and key in published):
                self.documents.delete(kind, key)

    def sweep_all(self) -> None:
        """Sweep this owner's documents, and those of every other who has batches and may never come back."""
        for key in {self.key, *(key.split("/")[0] for key in self.documents.keys("batch"))}:
            StyleStorage(self.documents, key).sweep()

    def _value(self, kind: str, key: str) -> bytes:
        stored = self.documents.get(kind, key)
        if stored is None:
            raise StorageError(f"A {kind} is missing from the store. Train the style again.")
        return stored.value


def style_faults(documents: Documents) -> list[str]:
    """Read every owner's ledger and styles, and describe those that are damaged."""
    faults = []
    for storage in (StyleStorage(documents, key) for key in documents.keys("ledger")):
        try:
            damaged = [
                (name, style) for name, style in storage.read().styles.items() if not _is_whole(storage, style.file)
            ]
            latest = storage.read().styles.items()  # one that was retrained or removed meanwhile has no file either
        except StorageError as error:
            faults.append(str(error))
        else:
            faults += [
                f"The style {name!r} is damaged. Train it again." for name, style in damaged if (name, style) in latest
            ]
    return faults


def _is_whole(storage: StyleStorage, file: str) -> bool:
    """A style is a ZIP archive, in which each array has a checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(storage.style(file))) as archive:
            return archive.testzip() is None
    except (StorageError, zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        return False


def _parse(value: bytes | None) -> Ledger:
    try:
        return Ledger.model_validate_json(value) if value is not None else Ledger()
    except ValidationError as error:
        raise StorageError(
            "The list of styles is damaged, or from a newer release. Go back to a backup, or upgrade."
        ) from error
