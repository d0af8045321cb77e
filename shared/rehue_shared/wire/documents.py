"""The JSON bodies of the routes that manage references and styles."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Order = Literal["name", "natural"]
"""Of a listing: by code point, or as a file browser sorts, with 2 before 10 and no regard to case and accents."""


class Document(BaseModel):
    """Unknown fields are ignored, so that a client keeps working against a newer server."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_json(self) -> bytes:
        """Return it as a body."""
        return self.model_dump_json().encode()


class ReferenceInfo(Document):
    """One reference of the library."""

    name: str
    sha256: str
    width: int
    height: int
    size: int
    features: int
    fields: dict[str, str] = {}
    """The columns of its row in a catalog."""

    def __hash__(self) -> int:
        return hash((self.name, self.sha256))


class AddedReference(ReferenceInfo):
    """A reference, and what adding it did."""

    status: Literal["added", "replaced", "unchanged"]


class ReferencePage(Document):
    """References in order. `next` is the `after` of the following page; `total` counts the library."""

    references: list[ReferenceInfo]
    next: str | None
    total: int


class Names(Document):
    """The references whose fields are wanted."""

    names: list[str]


class FieldsByName(Document):
    """For each of some references, its fields."""

    fields: dict[str, dict[str, str]]


class FieldsOutcome(Document):
    """What setting fields did. `missing` has the names that no reference has."""

    updated: int
    unchanged: int
    missing: list[str]


class StyleInfo(Document):
    """A style that is ready for use."""

    name: str
    photos: int
    revision: str = ""
    """Is another after each training."""


class StyleLook(Document):
    """What a style has learned."""

    name: str
    photos: int
    look: dict[str, float]
    """How it moves each control. Empty if its photos had no look in common."""
    eagerness: float


class StyleList(Document):
    """The caller's styles."""

    styles: list[StyleInfo]


class Training(Document):
    """How the training of a style stands."""

    state: Literal["queued", "running", "done", "failed"]
    progress: float
    message: str


class TrainingInfo(Training):
    """A training, with the names to ask about it by."""

    style: str
    job: str


class TrainingList(Document):
    """The caller's trainings that are under way or ended lately, newest first."""

    trainings: list[TrainingInfo]
