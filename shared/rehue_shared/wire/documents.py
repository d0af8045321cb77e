"""The JSON bodies of the routes that manage references and styles."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Document(BaseModel):
    """Unknown fields are ignored, so that a client keeps working against a newer server."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class ReferenceInfo(Document):
    """One reference of the library."""

    name: str
    sha256: str
    width: int
    height: int
    size: int
    features: int


class AddedReference(ReferenceInfo):
    """A reference, and what adding it did."""

    status: Literal["added", "replaced", "unchanged"]


class ReferencePage(Document):
    """References in order of name. `next` is the `after` of the following page; `total` counts the library."""

    references: list[ReferenceInfo]
    next: str | None
    total: int


class StyleInfo(Document):
    """A style that is ready for use."""

    name: str
    photos: int


class StyleList(Document):
    """The caller's styles."""

    styles: list[StyleInfo]


class Training(Document):
    """How the training of a style stands."""

    state: Literal["queued", "running", "done", "failed"]
    progress: float
    message: str
