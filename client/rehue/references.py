"""The library, as a client manages it."""

import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from rehue.batch.inputs.additions import Addition, name_images, note_added
from rehue.batch.inputs.catalog import Assignment, CatalogRow, assign_rows, read_catalog, write_catalog
from rehue.batch.inputs.discovery import absolute, find_images
from rehue.rendering import render_file
from rehue_shared.cores import cores
from rehue_shared.errors import (
    ImageError,
    MessageError,
    NameTakenError,
    RehueError,
    TooFewFeaturesError,
    TooLargeError,
    UsageError,
)
from rehue_shared.fields import Fields, check_fields
from rehue_shared.images import ImageInput, Source, open_image
from rehue_shared.limits import MAX_PAGE, MAX_REFERENCE_BYTES
from rehue_shared.parallel import in_order
from rehue_shared.service import Service
from rehue_shared.wire.documents import AddedReference, FieldsOutcome, Order, ReferenceInfo, ReferencePage

PIXELS_SIDE = 2000  # more than features and swatch look at, and within the limit on bytes even as 16-bit noise

AnyPath = str | PathLike[str]
_FAULTS_OF_A_FILE = (ImageError, NameTakenError, TooFewFeaturesError, TooLargeError, UsageError)


@dataclass(frozen=True)
class CatalogOutcome:
    """How many references got other fields, how many had them already, and what found no partner."""

    updated: int
    unchanged: int
    rows_without_image: list[CatalogRow]
    images_without_row: list[str]


@dataclass(frozen=True)
class AddedFiles:
    """What `References.add_files` did."""

    references: list[AddedReference]
    failed: dict[Path, RehueError]
    catalog: CatalogOutcome | None


class References:
    """`Client.references`. On a server with tokens, changing and downloading need an admin's."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def add(
        self, name: str, image: ImageInput | Source, *, replace: bool = False, fields: Fields | None = None
    ) -> AddedReference:
        """Store a file as it is, or pixels as a PNG. The same image again changes nothing; another needs `replace`.

        `fields` take the place of those that the reference has.
        """
        checked = None if fields is None else check_fields(name, fields)
        added = self._service.add_reference(name, _as_file(image), replace=replace)
        if checked is None:
            return added
        self.set_fields({added.name: checked})
        return added.model_copy(update={"fields": checked})

    def add_files(
        self, paths: AnyPath | Iterable[AnyPath], *, catalog: AnyPath | bytes | None = None, replace: bool = False
    ) -> AddedFiles:
        """Add files and folders as `rehue refs add` does. A file that cannot be added does not stop the rest."""
        plan = AdditionPlan(self, [paths] if isinstance(paths, str | PathLike) else paths, catalog, replace=replace)

        def add_one(addition: Addition) -> AddedReference | RehueError:
            try:
                return plan.add(addition)
            except _FAULTS_OF_A_FILE as error:
                return error

        outcomes = list(zip(plan.additions, in_order(add_one, plan.additions, threads=cores()), strict=True))
        added = [outcome for _, outcome in outcomes if isinstance(outcome, AddedReference)]
        failed = {addition.path: outcome for addition, outcome in outcomes if isinstance(outcome, RehueError)}
        return AddedFiles(added, failed, plan.store_fields(reference.name for reference in added))

    def apply_catalog(self, catalog: AnyPath | bytes) -> CatalogOutcome:
        """Give the rows of a CSV file, or of its bytes, to the references that the library has."""
        assignment = assign_rows(read_catalog(catalog), {reference.name: reference.name for reference in self})
        return _outcome(self.set_fields(assignment.fields), assignment)

    def set_fields(self, fields: Mapping[str, Fields]) -> FieldsOutcome:
        """Replace the fields of references, by their names."""
        return self._service.set_fields(fields)

    def page(self, *, after: str = "", search: str = "", limit: int = 100, order: Order = "name") -> ReferencePage:
        """List the references that sort after the name `after`, and have `search` in their name or in a field."""
        return self._service.list_references(after=after, search=search, limit=limit, order=order)

    def find(self, search: str = "", *, order: Order = "name") -> Iterator[ReferenceInfo]:
        """Yield every reference that has `search` in its name or in a field."""
        after: str | None = ""
        asked = set()
        while after is not None:
            asked.add(after)
            page = self.page(after=after, search=search, limit=MAX_PAGE, order=order)
            if page.next in asked:
                raise MessageError(f"The server's listing repeats at {page.next!r}. Check for a cache in front of it.")
            yield from page.references
            after = page.next

    def __iter__(self) -> Iterator[ReferenceInfo]:
        return self.find()

    def catalog(self) -> bytes:
        """Return the references' fields as CSV, or no bytes if none has any."""
        fields = {reference.name: reference.fields for reference in self.find(order="natural") if reference.fields}
        return write_catalog(fields) if fields else b""

    def image(self, name: str) -> bytes:
        """Return the file as it was added."""
        return self._service.reference_image(name)

    def thumbnail(self, name: str) -> bytes:
        """Return a small JPEG of a reference."""
        return self._service.reference_thumbnail(name)

    def remove(self, name: str) -> None:
        """Take a reference out of the library."""
        self._service.remove_reference(name)


class AdditionPlan:
    """The steps of `add_files`, for a caller that reports on each file. Making it changes nothing."""

    def __init__(
        self, references: References, paths: Iterable[AnyPath], catalog: AnyPath | bytes | None, *, replace: bool
    ) -> None:
        self._references, self._replace = references, replace
        rows = None if catalog is None else read_catalog(catalog)
        images = find_images([Path(path) for path in paths]).inputs
        searches = {image.path.name for image in images if image.path.name.isprintable()}
        if len(images) * MAX_PAGE >= references.page(limit=1).total:
            searches = {""}  # listing the whole library takes fewer requests
        self.additions = name_images(images, (found for search in searches for found in references.find(search)))
        locations = {addition.name: absolute(addition.path).as_posix() for addition in self.additions}
        self._assignment = None if rows is None else assign_rows(rows, locations)

    def add(self, addition: Addition) -> AddedReference:
        """Add one image. It is returned with the fields that `store_fields` will give it."""
        if addition.problem:
            raise addition.problem
        added = self._references.add(addition.name, addition.path, replace=self._replace)
        note_added(addition, added.sha256)
        fields = self._assignment.fields.get(addition.name) if self._assignment else None
        return added if fields is None else added.model_copy(update={"fields": dict(fields)})

    def store_fields(self, added: Iterable[str]) -> CatalogOutcome | None:
        """Store the catalog's rows, if there is one, for the references that were `added`."""
        if not (assignment := self._assignment):
            return None
        fields = {name: assignment.fields[name] for name in added if name in assignment.fields}
        return _outcome(self._references.set_fields(fields), assignment)


def _outcome(stored: FieldsOutcome, assignment: Assignment) -> CatalogOutcome:
    return CatalogOutcome(
        stored.updated, stored.unchanged, assignment.rows_without_image, assignment.images_without_row
    )


def _as_file(image: ImageInput | Source) -> bytes:
    if isinstance(image, str | PathLike):
        return _read(Path(image))
    if isinstance(image, bytes):
        return image
    source = image if isinstance(image, Source) else open_image(image)
    return source.data or render_file(source, None, format="png", max_size=PIXELS_SIDE).data


def _read(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # its size would say nothing
            raise ImageError("This is a folder or a device, not a file.")
        if status.st_size > MAX_REFERENCE_BYTES:
            raise TooLargeError(f"A reference may have {MAX_REFERENCE_BYTES >> 20} MiB at most. Save a smaller copy.")
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"Could not read the file: {error.strerror}.") from error
