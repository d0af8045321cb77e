"""Everything that a client can ask of a server, whether it runs in the process or across a network."""

from typing import Protocol

from rehue_shared.wire.documents import AddedReference, ReferencePage, StyleInfo, Training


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

    def list_references(self, *, after: str = "", search: str = "", limit: int = 100) -> ReferencePage:
        """List the names that sort after `after` and contain `search`, in any letter case."""

    def reference_image(self, name: str) -> bytes:
        """Return the file as it was added."""

    def reference_thumbnail(self, name: str) -> bytes:
        """Return a small JPEG of a reference."""

    def remove_reference(self, name: str) -> None:
        """Take a reference out of the library."""

    def list_styles(self) -> list[StyleInfo]:
        """List the caller's styles."""

    def upload_signatures(self, style: str, job: str, batch: int, body: bytes) -> None:
        """Store one numbered batch for the training that the client has named `job`. Safe to repeat."""

    def start_training(self, style: str, job: str) -> Training:
        """Queue the training on the batches uploaded. Safe to repeat."""

    def training(self, style: str, job: str) -> Training:
        """Tell how a training stands."""

    def remove_style(self, name: str) -> None:
        """Delete one of the caller's styles."""

    def close(self) -> None:
        """Release connections and files."""
