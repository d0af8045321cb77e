"""The recipe: all that is needed to make a result again, offline and at any resolution."""

import re
from os import PathLike
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from rehue.corrections.enhancing import EnhanceCorrection
from rehue.corrections.restoring import RestoreCorrection
from rehue.rendering import Frame, cube
from rehue.rendering.likeness import Likeness
from rehue_shared.choices import Method, Model
from rehue_shared.errors import RecipeError
from rehue_shared.limits import MAX_OBJECTS
from rehue_shared.options import check_strength
from rehue_shared.value import Value

VERSION: Final = 2  # adds kinds and fields to version 1, and changes the meaning of none
MAX_RECIPE_BYTES = 4 * 2**20  # many times the largest that rehue writes

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\s]+\]")


class Origin(Value):
    """A reference that a correction was fitted to."""

    name: str = Field(max_length=1000)
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class Recipe(Value):
    """A small, versioned value. docs/internals/recipes.md describes its JSON."""

    format: Literal["rehue-recipe"] = "rehue-recipe"
    version: Literal[1, 2] = VERSION
    edit: Literal["restore", "enhance"]
    method: Model | Method
    style: str | None = Field(default=None, max_length=1000)
    references: tuple[Origin, ...] = Field(default=(), max_length=MAX_OBJECTS)
    strength: float = 1.0
    correction: Annotated[RestoreCorrection | EnhanceCorrection, Field(discriminator="kind")]
    frame: Frame | None = None
    photo: Likeness | None = None
    """The photo that the fields and the frame belong to; None where the recipe has neither."""

    @field_validator("strength")
    @classmethod
    def _check_strength(cls, strength: float, fields: ValidationInfo) -> float:
        return check_strength(strength, fields.data.get("edit", "restore"))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Recipe":
        """Read a recipe, or raise `RecipeError`."""
        if len(text) > MAX_RECIPE_BYTES:
            raise RecipeError("This is not a rehue recipe: it is far too large.")
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise RecipeError(_explain(error, claims_to_be_one="rehue-recipe" in str(text))) from None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Recipe":
        """Read a recipe's file, or raise `RecipeError`."""
        try:
            with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
                return cls.from_json(file.read(MAX_RECIPE_BYTES + 1))
        except OSError as error:
            raise RecipeError(f"Could not read {path}: {error.strerror}.") from error
        except RecipeError as error:
            raise RecipeError(f"{path}: {error}") from None

    def to_json(self) -> str:
        """Return indented JSON, with each row of numbers on one line."""
        text = self.model_dump_json(indent=2, exclude_none=True)
        return _LIST_OF_NUMBERS.sub(lambda row: f"[{' '.join(row[0][1:-1].split())}]", text) + "\n"

    def to_cube(self) -> str:
        """Return the global part as a 3D LUT for sRGB, in the `.cube` format."""
        return cube(self.correction, strength=self.strength, title=f"rehue {self.edit} {self.method}")

    def overall(self) -> "Recipe":
        """Return the global part, which suits other photos shot in the same light."""
        return self.model_copy(update={"correction": self.correction.overall(), "frame": None, "photo": None})

    def note(self) -> dict[str, str]:
        """Return what an output's XMP says of the edit."""
        note = {
            "Edit": self.edit,
            "Method": self.method,
            "Strength": f"{self.strength:g}",
            "Style": self.style or "",
            "Reference": "; ".join(reference.name for reference in self.references),
            "ReferenceSHA256": "; ".join(reference.sha256 for reference in self.references),
            **self.correction.note(),
        }
        return {key: str(value) for key, value in note.items() if value}


def _explain(error: ValidationError, *, claims_to_be_one: bool) -> str:
    problems = error.errors()
    for problem in problems:
        if problem["loc"] == ("version",) and isinstance(problem["input"], int) and problem["input"] > VERSION:
            return f"This recipe has version {problem['input']}, and this rehue reads up to {VERSION}. Upgrade rehue."
    place = ".".join(map(str, problems[0]["loc"]))
    cause = f"{place + ': ' if place else ''}{problems[0]['msg']}"
    if claims_to_be_one:
        return f"This recipe has a mistake ({cause}). Mend it, or save the recipe again."
    return f"This is not a rehue recipe ({cause}). --save-recipe makes one."
