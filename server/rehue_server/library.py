"""The library as its users see it: image files under names, with their fields."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import get_args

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
from rehue_shared.fields import MAX_FIELDS_NAMES, Fields, check_catalog
from rehue_shared.images import Source, encode_pixels, open_image
from rehue_shared.limits import MAX_NAME_BYTES, MAX_PAGE, MAX_REFERENCE_BYTES, MAX_REFERENCE_PIXELS
from rehue_shared.names import check_name
from rehue_shared.wire.documents import AddedReference, FieldsOutcome, Order, ReferenceInfo, ReferencePage

THUMBNAIL_SIDE = 256
_FIELDS_BATCH = 1000  # rows in one write: commits against how long other writers wait


class Library:
    """Safe to call from many threads: decoding and features, the costly part of adding, run outside any lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, image: bytes, replace: bool = False) -> AddedReference:
        """Store an image file under a name. It is durable and searchable on return. Adding mends a damaged copy."""
        name = check_name(name, what="reference")
        if len(image) > MAX_REFERENCE_BYTES:
            raise TooLargeError(f"A reference may have {MAX_REFERENCE_BYTES >> 20} MiB at most. Add a smaller copy.")
        sha256 = hashlib.sha256(image).hexdigest()
        held = self._store.references.find(name)
        mend = held is not None and held.info.sha256 == sha256 and not self._is_whole(held, image)
        if held is None:
            self._refuse_folder_clash(name)
        elif (status := put_status(held.info.sha256, sha256, replace=replace, mend=mend)) != "replaced":
            return _added(held.info, status)
        source = open_image(image, max_pixels=MAX_REFERENCE_PIXELS)
        info = ReferenceInfo(
            name=name,
            sha256=sha256,
            width=source.width,
            height=source.height,
            size=len(image),
            features=0,
            fields=held.info.fields if held else {},
        )
        with suppress(CodecMismatchError):  # a retraining began or ended meanwhile
            return self._put(info, image, source, replace=replace, mend=mend)
        return self._put(info, image, source, replace=replace, mend=mend)

    def page(self, after: str = "", search: str = "", limit: int = 100, order: Order = "name") -> ReferencePage:
        """List the references that sort after the name `after`, and have `search` in their name or in a field."""
        if not 1 <= limit <= MAX_PAGE:
            raise UsageError(f"A page holds 1 to {MAX_PAGE} references, not {limit}.")
        if order not in get_args(Order):
            raise UsageError(f"References are listed in the order 'name' or 'natural', not {order!r}.")
        references = self._store.references
        search = _query_text(search).strip()
        records = references.page(after=_query_text(after), search=search, limit=limit + 1, order=order)
        return ReferencePage(
            references=[record.info for record in records[:limit]],
            next=records[limit - 1].info.name if len(records) > limit else None,
            total=references.count(),
        )

    def set_fields(self, rows: Mapping[str, Fields]) -> FieldsOutcome:
        """Replace the fields of references, by name. The index stays as it is."""
        checked = list(check_catalog(rows).items())
        changed: dict[str, bool] = {}
        for start in range(0, len(checked), _FIELDS_BATCH):
            changed |= self._store.references.put_fields(dict(checked[start : start + _FIELDS_BATCH]))
        updated, missing = sum(changed.values()), [name for name, _ in checked if name not in changed]
        return FieldsOutcome(updated=updated, unchanged=len(changed) - updated, missing=missing)

    def fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Return the fields of those references that have any."""
        if len(names) > MAX_FIELDS_NAMES:
            raise TooLargeError(f"Ask for the fields of at most {MAX_FIELDS_NAMES} references at a time.")
        found = self._store.references.fields([check_name(name, what="reference") for name in names])
        return {name: fields for name, fields in found.items() if fields}

    def image(self, name: str) -> bytes:
        """Return the file as it was added, verified against its hash."""
        tried = None
        while (record := self._find(name)) != tried:  # a replacement may come between the two reads
            image = self._store.references.images([record.id]).get(record.id, b"")
            if hashlib.sha256(image).hexdigest() == record.info.sha256:
                return image
            tried = record
        raise StorageError(f"The library's copy of {name!r} is damaged. Add the original file again to mend it.")

    def thumbnail(self, name: str) -> bytes:
        """Return a small JPEG of a reference."""
        return encode_pixels(open_image(self.image(name)).preview(THUMBNAIL_SIDE).pixels, "jpeg")

    def remove(self, name: str) -> None:
        """Take a reference out of the library."""
        if not self._store.remove(self._find(name).info.name):  # looking first makes no missing data folder
            raise _not_found(name)

    def _find(self, name: str) -> Record:
        record = self._store.references.find(check_name(name, what="reference"))
        if record is None:
            raise _not_found(name)
        return record

    def _is_whole(self, record: Record, image: bytes) -> bool:
        references, build = self._store.references, self._store.manifests.current_name() or ""
        entry = references.entries(build, [record.id]).get(record.id)
        return entry is not None and len(entry.words) > 0 and references.images([record.id]).get(record.id) == image

    def _refuse_folder_clash(self, name: str) -> None:
        """Refuse a name that could not be exported beside the others."""
        references = self._store.references
        folders = list(accumulate(name.split("/")[:-1], lambda path, part: f"{path}/{part}"))
        following = [record.info.name for record in references.page(after=f"{name}/", search="", limit=1)]
        for other in (*references.fields(folders), *(each for each in following if each.startswith(f"{name}/"))):
            raise NameTakenError(
                f"{name!r} cannot be added beside {other!r}: one name cannot be both a file and a folder. "
                "Choose another name."
            )

    def _put(self, info: ReferenceInfo, image: bytes, source: Source, *, replace: bool, mend: bool) -> AddedReference:
        current, *staged = self._store.vocabularies()
        entry = (make_entry_leniently if mend else make_entry)(source, current)
        entries: dict[str, Entry] = {other.fingerprint: make_entry_leniently(source, other) for other in staged}
        info = info.model_copy(update={"features": len(entry.words)})
        reference = Reference(info, image, {**entries, current.fingerprint: entry})
        [status] = self._store.put([reference], replace=replace, mend=mend)
        if status == "added":
            try:
                self._refuse_folder_clash(info.name)  # the other may have been added meanwhile
            except NameTakenError:
                self._store.remove(info.name)
                raise
        return _added(info, status)


def _added(info: ReferenceInfo, status: PutStatus) -> AddedReference:
    if status == "taken":
        raise NameTakenError(f"The library has another image named {info.name!r}. Replace it, or choose another name.")
    return AddedReference(**info.model_dump(), status=status)


def _query_text(text: str) -> str:
    if len(text) > MAX_NAME_BYTES or any(unicodedata.category(character) == "Cs" for character in text):
        raise UsageError(f"{text[:80]!r} cannot be looked for: it is too long, or has bytes that are not text.")
    return unicodedata.normalize("NFC", text)


def _not_found(name: str) -> NotFoundError:
    return NotFoundError(f"The library has no reference named {name!r}. `rehue refs list` shows the names.")
