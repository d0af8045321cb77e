"""The server's core: bytes in, bytes out. The HTTP routes and the embedded mode both call it."""

import copy
from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from rehue_server.store import Store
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

if TYPE_CHECKING:
    from rehue_server.library import Library
    from rehue_server.styles import Styles

T = TypeVar("T")


class _Lazy(Generic[T]):
    """A part that is made once, on first use, so that a command imports only what its job needs."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = Lock()
        self.made: T | None = None

    def __call__(self) -> T:
        with self._lock:
            if self.made is None:
                self.made = self._make()
            return self.made


def _open_library(store: Store) -> "Library":
    from rehue_server.library import Library

    return Library(store)


def _open_styles(store: Store) -> "Styles":
    from rehue_server.styles import Styles

    return Styles(store)


class LocalService:
    """A `Service` in this process, with the styles of one owner. Closing it closes the store."""

    def __init__(self, store: Store, owner: str = "") -> None:
        self._store = store
        self._owner = owner
        self._library = _Lazy(lambda: _open_library(store))
        self._styles = _Lazy(lambda: _open_styles(store))

    def for_owner(self, owner: str) -> Self:
        """Return a view on the same library that sees another owner's styles."""
        view = copy.copy(self)
        view._owner = owner
        return view

    def codec(self) -> bytes:
        return self._store.index().vocabulary.codec.to_bytes()

    def match(self, body: bytes) -> bytes:
        from rehue_server.retrieval.matcher import answer_match

        return answer_match(body, self._store.index())

    def enhance(self, body: bytes) -> bytes:
        from rehue_server.enhance.service import answer_enhance

        return answer_enhance(body, lambda name: self._styles().find(self._owner, name))

    def add_reference(self, name: str, image: bytes, *, replace: bool = False) -> AddedReference:
        return self._library().add(name, image, replace=replace)

    def list_references(
        self, *, after: str = "", search: str = "", limit: int = 100, order: Order = "name"
    ) -> ReferencePage:
        return self._library().page(after=after, search=search, limit=limit, order=order)

    def set_fields(self, rows: Mapping[str, Fields]) -> FieldsOutcome:
        return self._library().set_fields(rows)

    def reference_fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        return self._library().fields(names)

    def reference_image(self, name: str) -> bytes:
        return self._library().image(name)

    def reference_thumbnail(self, name: str) -> bytes:
        return self._library().thumbnail(name)

    def remove_reference(self, name: str) -> None:
        self._library().remove(name)

    def list_styles(self) -> list[StyleInfo]:
        return self._styles().list(self._owner)

    def style_look(self, name: str) -> StyleLook:
        return self._styles().look(self._owner, name)

    def upload_signatures(self, style: str, job: str, batch: int, body: bytes) -> None:
        self._styles().upload(self._owner, style, job, batch, body)

    def start_training(self, style: str, job: str) -> Training:
        return self._styles().start(self._owner, style, job)

    def training(self, style: str, job: str) -> Training:
        return self._styles().training(self._owner, style, job)

    def list_trainings(self) -> list[TrainingInfo]:
        return self._styles().trainings(self._owner)

    def remove_style(self, name: str) -> None:
        self._styles().remove(self._owner, name)

    def close(self) -> None:
        if self._styles.made is not None:
            self._styles.made.close()
        self._store.close()
