"""The library as its users see it: image files under names."""

import hashlib
import unicodedata
from contextlib import suppress

from rehue_server.retrieval.entry import Entry, make_entry
from rehue_server.store import Store
from rehue_server.store.contract import PutStatus, Record, Reference, put_status
from rehue_server.store.entries import make_entry_leniently
from rehue_shared.errors import (
    CodecMismatchError,
    NameTakenError,
    NotFoundError,
    StorageError,
    TooLargeError,
    UsageError,
)
from rehue_shared.images import Source, encode_pixels, open_image
from rehue_shared.limits import MAX_NAME_BYTES, MAX_PAGE, MAX_REFERENCE_BYTES, MAX_REFERENCE_PIXELS
from rehue_shared.names import check_name
from rehue_shared.wire.documents import AddedReference, ReferenceInfo, ReferencePage

THUMBNAIL_SIDE = 256


class Library:
    """Safe to call from many threads: decoding and features, the costly part of adding, run outside any lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, image: bytes, replace: bool = False) -> AddedReference:
        """Store an image file under a name. It is durable and searchable on return."""
        name = check_name(name, what="reference")
        if len(image) > MAX_REFERENCE_BYTES:
            raise TooLargeError(f"A reference may have {MAX_REFERENCE_BYTES >> 20} MiB at most. Add a smaller copy.")
        sha256 = hashlib.sha256(image).hexdigest()
        held = self._store.references.find(name)
        if held and (status := put_status(held.info.sha256, sha256, replace=replace)) != "replaced":
            return _added(held.info, status)
        source = open_image(image, max_pixels=MAX_REFERENCE_PIXELS)
        with suppress(CodecMismatchError):  # a retraining began or ended meanwhile
            return self._put(name, image, sha256, source, replace=replace)
        return self._put(name, image, sha256, source, replace=replace)

    def page(self, after: str = "", search: str = "", limit: int = 100) -> ReferencePage:
        """List the names that sort after `after` and contain `search`, in any letter case."""
        if not 1 <= limit <= MAX_PAGE:
            raise UsageError(f"A page holds 1 to {MAX_PAGE} references, not {limit}.")
        references = self._store.references
        records = references.page(after=_name_part(after), search=_name_part(search), limit=limit + 1)
        return ReferencePage(
            references=[record.info for record in records[:limit]],
            next=records[limit - 1].info.name if len(records) > limit else None,
            total=references.count(),
        )

    def image(self, name: str) -> bytes:
        """Return the file as it was added."""
        tried = None
        while (record := self._find(name)) != tried:  # a replacement may come between the two reads
            if images := self._store.references.images([record.id]):
                return images[record.id]
            tried = record
        raise StorageError(f"The file of {name!r} is missing from the library. Run: rehue-server check")

    def thumbnail(self, name: str) -> bytes:
        """Return a small JPEG of a reference."""
        return encode_pixels(open_image(self.image(name)).preview(THUMBNAIL_SIDE).pixels, "jpeg")

    def remove(self, name: str) -> None:
        """Take a reference out of the library."""
        if not self._store.remove(check_name(name, what="reference")):
            raise _not_found(name)

    def _find(self, name: str) -> Record:
        record = self._store.references.find(check_name(name, what="reference"))
        if record is None:
            raise _not_found(name)
        return record

    def _put(self, name: str, image: bytes, sha256: str, source: Source, *, replace: bool) -> AddedReference:
        current, *staged = self._store.vocabularies()
        entry = make_entry(source, current)
        entries: dict[str, Entry] = {other.fingerprint: make_entry_leniently(source, other) for other in staged}
        info = ReferenceInfo(
            name=name,
            sha256=sha256,
            width=source.width,
            height=source.height,
            size=len(image),
            features=len(entry.words),
        )
        [status] = self._store.put([Reference(info, image, {**entries, current.fingerprint: entry})], replace=replace)
        return _added(info, status)


def _added(info: ReferenceInfo, status: PutStatus) -> AddedReference:
    if status == "taken":
        raise NameTakenError(f"The library has another image named {info.name!r}. Replace it, or choose another name.")
    return AddedReference(**info.model_dump(), status=status)


def _name_part(text: str) -> str:
    if len(text) > MAX_NAME_BYTES or any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise UsageError(f"{text[:80]!r} cannot be part of a name: it is too long, or has a control character.")
    return unicodedata.normalize("NFC", text)


def _not_found(name: str) -> NotFoundError:
    return NotFoundError(f"The library has no reference named {name!r}. `rehue refs list` shows the names.")
