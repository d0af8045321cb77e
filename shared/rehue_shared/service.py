"""Everything that a client can ask of a server, whether it runs in the process or across a network."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from rehue_shared.fields import Fields
from rehue_shared.wire.documents import (
    AddedReference,
    FieldsOutcome,
    Order,
    ReferencePage,
    StyleInfo,
    StyleLook,
    Training,
    TrainingInfo,
)


class Service(Protocol):
    """Safe to call from many threads. Failures are `RehueError`s."""

    def codec(self) -> bytes:
        """Return the library's feature codec."""

    def match(self, body: bytes) -> bytes:
        """Answer a match request."""

    def enhance(self, body: bytes) -> bytes:
        """Answer an enhance request."""

    def add_reference(self, name: str, image: bytes, *, replace: bool = False) -> AddedReference:
        """Store an image file, searchable on return."""

    def list_references(
        self, *, after: str = "", search: str = "", limit: int = 100, order: Order = "name"
    ) -> ReferencePage:
        """List the references that sort after the name `after`, and have `search` in their name or in a field."""

    def set_fields(self, rows: Mapping[str, Fields]) -> FieldsOutcome:
        """Replace the fields of references, by name. Every row is checked before any is stored."""

    def reference_fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Return the fields of those references that have any. Needs no admin."""

    def reference_image(self, name: str) -> bytes:
        """Return the file as it was added, or raise `StorageError` if it is damaged."""

    def reference_thumbnail(self, name: str) -> bytes:
        """Return a small JPEG of a reference."""

    def remove_reference(self, name: str) -> None:
        """Take a reference out of the library."""

    def list_styles(self) -> list[StyleInfo]:
        """List the caller's styles."""

    def style_look(self, name: str) -> StyleLook:
        """Tell what one of the caller's styles has learned."""

    def upload_signatures(self, style: str, job: str, batch: int, body: bytes) -> None:
        """Store one numbered batch for the training that the client has named `job`. Safe to repeat."""

    def start_training(self, style: str, job: str) -> Training:
        """Queue the training on the batches uploaded. Safe to repeat."""

    def training(self, style: str, job: str) -> Training:
        """Tell how a training stands."""

    def list_trainings(self) -> list[TrainingInfo]:
        """List the caller's trainings that are under way or ended lately, newest first."""

    def remove_style(self, name: str) -> None:
        """Delete one of the caller's styles."""

    def close(self) -> None:
        """Release connections and files. Requests that other threads are waiting for end at once."""
