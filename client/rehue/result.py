"""What a job gives back: a recipe, rendered only when and how it is asked for."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rehue.recipe import Recipe
from rehue.rendering import Encoded, copy_file, render_array, render_file, render_pixels
from rehue.rendering.likeness import PREVIEW_SIDE, Likeness
from rehue.rendering.sheet import before_and_after
from rehue.restore.found import Candidate, FoundObject
from rehue.transport.traffic import Link, Traffic
from rehue_shared.arrays import Bytes
from rehue_shared.choices import Metadata
from rehue_shared.cores import cores
from rehue_shared.errors import OutputError, RehueError
from rehue_shared.files import is_same_file, write_file
from rehue_shared.images import ImageInput, Source, open_image, output_format
from rehue_shared.options import check_encoding, check_strength, choose

Status = Literal["restored", "enhanced", "unchanged", "no_match"]
SHEET_SIDE = 640  # of each picture on a sheet


@dataclass(frozen=True, kw_only=True)
class Result:
    """One photo's outcome. Without a recipe there is no picture, unless the status is `unchanged`."""

    status: Status
    message: str
    source: Source = field(repr=False)
    recipe: Recipe | None = field(default=None, repr=False)
    traffic: Traffic = field(default_factory=Traffic)
    objects: tuple[FoundObject, ...] = ()
    """The main object first, and the others in reading order."""
    candidates: tuple[Candidate, ...] = ()
    """What was considered and not accepted, best first."""
    crops: tuple["Result", ...] = field(default=(), repr=False)
    """With `each`: every object by itself and head-on, in reading order."""
    at_limit: bool = False
    """Whether the search stopped at the limit of objects, so that the photo may show more."""
    variants: tuple["Result", ...] = field(default=(), repr=False)
    """The runners-up of an enhancement, best first."""
    metadata: Metadata = Metadata.ALL
    """What a file of this result keeps by default."""
    path: Path | None = None
    """The photo's file, if it came from one."""

    @property
    def reference(self) -> str | None:
        """The name of the main object's reference."""
        return self.recipe.references[0].name if self.recipe and self.recipe.references else None

    @property
    def doubtful(self) -> bool:
        """Whether a person should check the names."""
        return bool(self.candidates) or any(found.doubtful for found in self.objects)

    @cached_property
    def image(self) -> Bytes:
        """The full-size result as an upright sRGB array, with the photo's depth and alpha."""
        return render_array(self.source, **self._rendering(), threads=cores())

    def preview(self, side: int) -> Bytes:
        """Return the result as 8-bit sRGB, at most `side` pixels long."""
        return render_pixels(self.source.preview(side).pixels, **self._rendering())

    def sheet(self) -> Bytes:
        """Return before and after side by side; for a restored photo, with the swatch, the matches and the fit."""
        before = self.source.preview(SHEET_SIDE).pixels
        unframed: dict[str, Any] = self._rendering() | {"frame": None}
        after = render_pixels(before, **unframed)
        if self.recipe and self.objects:
            from rehue.restore.sheet import compare_sheet

            return compare_sheet(before, after, [found.match for found in self.objects], self.recipe.correction)
        return before_and_after(before, after)

    def with_recipe(self, recipe: Recipe, message: str) -> "Result":
        """Return the result of a recipe on the same photo."""
        return replace(self, status=status_of(recipe), message=message, recipe=recipe)

    def with_strength(self, strength: float) -> "Result":
        """Return the same result, blended with the photo: 0 is the photo and 1 the whole correction."""
        if self.recipe is None:
            return self
        recipe = self.recipe.model_copy(update={"strength": check_strength(strength, self.recipe.edit)})
        variants = tuple(variant.with_strength(strength) for variant in self.variants)
        crops = tuple(crop.with_strength(strength) for crop in self.crops)
        return replace(self, recipe=recipe, status=status_of(recipe), variants=variants, crops=crops)

    def with_source(self, source: Source) -> "Result":
        """Return the same result for the photo as opened again, so that its pixels need not be held meanwhile."""
        variants, crops = (tuple(part.with_source(source) for part in parts) for parts in (self.variants, self.crops))
        return replace(self, source=source, variants=variants, crops=crops)

    def without_pixels(self) -> "Result":
        """Return a result that is light to keep. `with_source` makes it whole again."""
        return self.with_source(open_image(np.zeros((1, 1, 3), np.uint8)))

    def encode(
        self,
        format: str | None = None,
        quality: int | None = None,
        max_size: int | None = None,
        metadata: Metadata | str | None = None,
        *,
        threads: int | None = None,
    ) -> Encoded:
        """Return the result as a file: `.data`, its `.format`, and what was `.dropped` from the photo's."""
        check_encoding(quality, max_size)
        source, kept = self.source, choose(Metadata, metadata or self.metadata)
        target = output_format(source.format, format)
        fits = max(source.width, source.height) <= (max_size or float("inf"))
        is_same = self.status == "unchanged" and target == source.format and quality is None and fits
        if is_same and (copy := copy_file(source, kept)):
            return copy
        return render_file(
            source,
            **self._rendering(),
            format=format,
            quality=quality,
            max_size=max_size,
            metadata=kept,
            edit=self.recipe.note() if self.recipe else {},
            threads=threads or cores(),
        )

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        quality: int | None = None,
        max_size: int | None = None,
        metadata: Metadata | str | None = None,
        overwrite: bool = False,
    ) -> Encoded:
        """Write the result, whole or not at all, in the format that the name ends in. Never over the photo itself."""
        path = Path(path)
        if self.path and is_same_file(path, self.path):
            raise OutputError(f"{path} is the photo itself, which rehue never overwrites. Choose another name.")
        encoded = self.encode(path.suffix or None, quality, max_size, metadata)
        write_file(path, encoded.data, overwrite=overwrite, like=self.path)
        return encoded

    def report(self, link: Link | str | None = None, *, result_bytes: int | None = None) -> dict[str, Any]:
        """Return the outcome, its evidence or parameters, and the meter, as JSON data."""
        report: dict[str, Any] = {"status": self.status, "reference": self.reference, "message": self.message}
        if self.objects:
            report["objects"] = [found.report() for found in self.objects]
        if self.candidates:
            report["candidates"] = [candidate.report() for candidate in self.candidates]
        if self.recipe and self.recipe.edit == "enhance":
            report["parameters"] = self.recipe.correction.model_dump(mode="json", exclude={"kind"})
        return report | self.traffic.report(link and choose(Link, link), result_bytes=result_bytes)

    def _rendering(self) -> dict[str, Any]:
        if self.status == "unchanged":
            return {"correction": None}
        if self.recipe is None:
            raise OutputError(f"There is no result, since no reference matched. {self.message}")
        return {"correction": self.recipe.correction, "strength": self.recipe.strength, "frame": self.recipe.frame}


def status_of(recipe: Recipe) -> Status:
    """Tell what a recipe does to a photo."""
    if recipe.edit == "restore":
        return "restored"
    return "unchanged" if recipe.strength == 0 or getattr(recipe.correction, "is_identity", False) else "enhanced"


def open_photo(photo: ImageInput | Source) -> tuple[Source, Path | None]:
    """Open a photo, and tell which file it is, if any."""
    if not isinstance(photo, str | os.PathLike):
        return photo if isinstance(photo, Source) else open_image(photo), None
    try:
        return open_image(photo), Path(photo)
    except RehueError as error:
        raise type(error)(f"{Path(photo)}: {error}") from error


def traffic_of(source: Source) -> Traffic:
    """Return the meter of one photo, with nothing sent yet."""
    return Traffic(photos=1, photo_bytes=len(source.data or b""))


def untouched(photo: ImageInput | Source, *, metadata: Metadata) -> Result:
    """Open a photo as the result that every job starts from: unchanged, with nothing sent yet."""
    source, path = open_photo(photo)
    source.expect_rendering()
    traffic = traffic_of(source)
    return Result(status="unchanged", message="", source=source, traffic=traffic, metadata=metadata, path=path)


def apply(
    recipe: Recipe | str | os.PathLike[str], photo: ImageInput | Source, *, strength: float | None = None
) -> Result:
    """Apply a recipe or its file, with no server: all of it to its own photo, and the global part to any other."""
    if not isinstance(recipe, Recipe):
        recipe = Recipe.load(recipe)
    blank = untouched(photo, metadata=Metadata.ALL)
    message = "Applied the recipe."
    if recipe.photo and not recipe.photo.resembles(Likeness.of(blank.source.preview(PREVIEW_SIDE))):
        recipe, message = recipe.overall(), "Applied the recipe's global part, since it was made for another photo."
    result = blank.with_recipe(recipe, message)
    return result if strength is None else result.with_strength(strength)
