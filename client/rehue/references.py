"""The library, as a client manages it."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from rehue.rendering import render_file
from rehue_shared.errors import ImageError, TooLargeError
from rehue_shared.images import ImageInput, Source, open_image
from rehue_shared.limits import MAX_PAGE, MAX_REFERENCE_BYTES
from rehue_shared.service import Service
from rehue_shared.wire.documents import AddedReference, ReferenceInfo, ReferencePage

PIXELS_SIDE = 2000  # more than features and swatch look at, and within the limit on bytes even as 16-bit noise


class References:
    """`Client.references`. On a server with tokens, changing and downloading need an admin's."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def add(self, name: str, image: ImageInput | Source, *, replace: bool = False) -> AddedReference:
        """Store a file as it is, or pixels as a PNG. The same image again changes nothing; another needs `replace`."""
        return self._service.add_reference(name, _as_file(image), replace=replace)

    def page(self, *, after: str = "", search: str = "", limit: int = 100) -> ReferencePage:
        """List the names that sort after `after` and contain `search`."""
        return self._service.list_references(after=after, search=search, limit=limit)

    def find(self, search: str = "") -> Iterator[ReferenceInfo]:
        """Yield every reference whose name contains `search`, in order of name."""
        after: str | None = ""
        while after is not None:
            page = self.page(after=after, search=search, limit=MAX_PAGE)
            yield from page.references
            after = page.next

    def __iter__(self) -> Iterator[ReferenceInfo]:
        return self.find()

    def image(self, name: str) -> bytes:
        """Return the file as it was added."""
        return self._service.reference_image(name)

    def thumbnail(self, name: str) -> bytes:
        """Return a small JPEG of a reference."""
        return self._service.reference_thumbnail(name)

    def remove(self, name: str) -> None:
        """Take a reference out of the library."""
        self._service.remove_reference(name)


def _as_file(image: ImageInput | Source) -> bytes:
    if isinstance(image, str | PathLike):
        return _read(Path(image))
    if isinstance(image, bytes):
        return image
    source = image if isinstance(image, Source) else open_image(image)
    return source.data or render_file(source, None, format="png", max_size=PIXELS_SIDE).data


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_REFERENCE_BYTES:
            raise TooLargeError(f"A reference may have {MAX_REFERENCE_BYTES >> 20} MB at most. Save a smaller copy.")
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"Could not read the file: {error.strerror}.") from error
