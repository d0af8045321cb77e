"""The names of all files that one photo may get."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rehue.batch.inputs.discovery import SHEET_SUFFIX, Input, real
from rehue.batch.inputs.sidecars import TAKEOUT_ENDING, Siblings, Sidecar
from rehue.batch.options import BatchOptions
from rehue_shared.files import read_start
from rehue_shared.limits import MAX_VARIANTS

RECIPE_SUFFIX, LUT_SUFFIX = ".json", ".cube"
_HEAD_BYTES = 512


@dataclass(frozen=True)
class Files:
    """One picture and, where they are asked for, its recipe and its LUT."""

    picture: Path
    recipe: Path | None
    lut: Path | None


@dataclass(frozen=True)
class Task:
    """A photo and where its results go."""

    photo: Input
    files: Sequence[Files] = ()
    """The crops, or else the best result and then the variants. Empty if it is known that nothing matched."""
    sheet: Path | None = None
    sidecars: Mapping[Path, Sidecar] = field(default_factory=dict)
    """The photo's sidecars, by where they go."""
    problem: str = ""
    in_review: bool = False
    """Whether its sheet is part of a review page."""

    def paths(self) -> list[Path]:
        """List every file that the task may write."""
        paths = [path for files in self.files for path in (files.picture, files.recipe, files.lut)]
        return [path for path in (*paths, self.sheet, *self.sidecars) if path]

    def related_paths(self) -> list[Path]:
        """List the files that a run with other options might have written under the same names."""
        pictures = [files.picture for files in self.files]
        for rank in range(2, MAX_VARIANTS + 1) if pictures else ():
            if not os.path.lexists(_variant(self.photo.path, rank)):  # else that name is another photo's
                pictures.append(_variant(pictures[0], rank))
        endings = ("", RECIPE_SUFFIX, LUT_SUFFIX, SHEET_SUFFIX)
        return [*(_with_ending(picture, ending) for picture in pictures for ending in endings), *self.sidecars]


class Planner:
    """Makes the tasks of one run, in the order of the photos."""

    def __init__(self, options: BatchOptions, *, variants: int, review: Path | None) -> None:
        self._options, self._variants, self._review = options, variants, review
        self._siblings = Siblings()
        self._copies: set[tuple[Path, Path]] = set()
        self._count = 0

    def task(self, photo: Input, outputs: Sequence[Path]) -> Task:
        """Name the files that go with `outputs`. A sheet goes to the review folder, or else beside the output."""
        self._count += 1
        options = self._options
        sheet = self._review and self._review / f"{self._count:04}.jpg"
        if not outputs:
            return Task(photo, sheet=sheet, in_review=bool(self._review))
        if options.compare and not sheet:
            sheet = _with_ending(outputs[0], SHEET_SUFFIX)
        pictures = [*outputs, *(_variant(outputs[0], rank) for rank in range(2, self._variants + 1))]
        files = [
            Files(
                picture,
                _with_ending(picture, RECIPE_SUFFIX) if options.save_recipe else None,
                _with_ending(picture, LUT_SUFFIX) if options.save_lut else None,
            )
            for picture in pictures
        ]
        sidecars = self._sidecars(photo.path, files[0]) if options.output else {}
        return Task(photo, files, sheet, sidecars, photo.problem, bool(self._review))

    def _sidecars(self, photo: Path, files: Files) -> dict[Path, Sidecar]:
        """A sidecar that two photos share, as a HEIC and its JPEG do, goes along with the first."""
        sidecars = {}
        for sidecar in self._siblings.sidecars(photo):
            if sidecar.beside(files.picture) == files.recipe:
                sidecar = replace(sidecar, ending=f"{TAKEOUT_ENDING}.json")
            target = sidecar.beside(files.picture)
            copy = real(sidecar.path), real(target)
            if copy[0] != copy[1] and copy not in self._copies and not is_recipe_or_lut(sidecar.path):
                self._copies.add(copy)
                sidecars[target] = sidecar
        return sidecars


def is_recipe_or_lut(path: Path) -> bool:
    """Whether the file starts as those of `--save-recipe` or `--save-lut` do."""
    mark = {RECIPE_SUFFIX: b'"rehue-recipe"', LUT_SUFFIX: b'TITLE "rehue '}.get(path.suffix)
    return mark is not None and mark in read_start(path, _HEAD_BYTES)


def _variant(picture: Path, rank: int) -> Path:
    return picture.with_name(f"{picture.stem}.v{rank}{picture.suffix}")


def _with_ending(picture: Path, ending: str) -> Path:
    return picture.with_name(picture.name + ending)
