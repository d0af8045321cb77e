"""What the user asks of a batch, and of one photo in it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from rehue.enhance.overrides import WHITE_BALANCE
from rehue.restore.found import Confirmation, Outline
from rehue.restore.verify.outlines import same_place
from rehue_shared.adjustment.controls import CONTROLS
from rehue_shared.choices import Metadata, Method, Model, Space
from rehue_shared.errors import UsageError
from rehue_shared.limits import MAX_NAME_BYTES, MAX_OBJECTS
from rehue_shared.value import Value

Text = Annotated[str, Field(max_length=MAX_NAME_BYTES)]


class Settings(Value):
    """The page's controls that hold for every photo. An empty text stands for the default."""

    job: Literal["restore", "enhance"] = "enhance"
    model: Model = Model.LIGHT
    space: Space = Space.RGB
    within: Text = ""
    pad: Text = ""
    colorize: bool = False
    crop: bool = False
    name: Text = ""
    style: Text = ""
    method: Method = Method.AUTO
    format: Text = ""
    restore_location: bool = False
    enhance_location: bool = True

    @property
    def metadata(self) -> Metadata:
        """Goes by the batch's job: a photo that was enhanced for want of a match is published with the others."""
        keeps_location = self.restore_location if self.job == "restore" else self.enhance_location
        return Metadata.ALL if keeps_location else Metadata.NO_LOCATION


class Changes(Value):
    """One step of the user's. What is left out stays as it was."""

    reset: bool = False
    """Undoes every step but the choice of a reference."""
    reference: Text | None = None
    confirm: Confirmation | None = None
    enhance_instead: bool | None = None
    gray: tuple[float, float] | None = None
    variant: int | None = Field(default=None, ge=0)
    offsets: dict[str, float] | None = None
    strength: float | None = None


class Edits(Value):
    """All that the user has said of one photo."""

    reference: str | None = None
    """The id of an image to try before the library."""
    confirmed: tuple[Confirmation, ...] = ()
    enhance_instead: bool = False
    """If Restore finds nothing."""
    gray: tuple[float, float] | None = None
    variant: int = 0
    offsets: dict[str, float] = Field(default_factory=dict)
    """How far each control was moved from where rehue set it, so that a new style or variant still shows."""
    strengths: dict[str, float] = Field(default_factory=dict)
    """By job."""

    def after(self, changes: Changes, *, job: str) -> Self:
        """Return the edits with one more step, made while a result of `job` was in view."""
        if changes.reset:
            return type(self)(reference=self.reference)
        update: dict[str, Any] = changes.model_dump(exclude={"reset", "confirm", "strength"}, exclude_none=True)
        if unknown := (changes.offsets or {}).keys() - CONTROLS.keys():
            raise UsageError(f"There is no control {unknown.pop()!r}. Reload the page.")
        if changes.gray:
            update["offsets"] = {name: offset for name, offset in self.offsets.items() if name not in WHITE_BALANCE}
        if changes.strength is not None:
            update["strengths"] = self.strengths | {job: changes.strength}
        if confirm := changes.confirm:
            others = [other for other in self.confirmed if not shares_place(other, confirm.outline)]
            update["confirmed"] = (*others, confirm)[-MAX_OBJECTS:]
        return self.model_copy(update=update)


def shares_place(word: Confirmation, outline: Outline | None) -> bool:
    """Whether a confirmation is about this place. No outline stands for the whole photo."""
    return word.outline is None or outline is None or same_place(np.array(word.outline), np.array(outline))
