"""The files that belong to a photo by their names: a Live Photo's movie, XMP, Google Takeout's JSON, a RAW twin."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rehue_shared.images import IMAGE_SUFFIXES, RAW_SUFFIXES

Kind = Literal["Live Photo movie", "XMP sidecar", "JSON sidecar"]

TAKEOUT_ENDING = ".supplemental-metadata"
_TAKEOUT_LENGTH = 46  # Takeout cuts a longer name here, and then adds its copy number and ".json"
_TAKEOUT_STEM = re.compile(r"(.*?)(?:-edited)?(\(\d+\))?")
_PIXEL_RAW_PAIR = re.compile(r"\.raw-\d\d\..*")  # PXL_1.RAW-01.COVER.jpg and PXL_1.RAW-02.ORIGINAL.dng


@dataclass(frozen=True)
class Sidecar:
    """A file that goes where its photo goes."""

    path: Path
    kind: Kind
    ending: str
    """What follows the photo's name in its own."""
    follows_suffix: bool
    """True for IMG.jpg.xmp, and False for IMG.xmp."""

    def beside(self, picture: Path) -> Path:
        """Return its path as a sidecar of `picture`."""
        return picture.with_name((picture.name if self.follows_suffix else picture.stem) + self.ending)


class Siblings:
    """Looks up the files beside a photo, in any letter case. Each folder is listed once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, str]] = {}

    def sidecars(self, photo: Path) -> tuple[Sidecar, ...]:
        """Find the photo's sidecars, at most one of each form."""
        forms: list[tuple[Kind, str, str]] = [
            ("Live Photo movie", photo.stem, ".mov"),
            ("Live Photo movie", photo.stem, ".mp4"),
            ("XMP sidecar", photo.stem, ".xmp"),
            ("XMP sidecar", photo.name, ".xmp"),
        ]
        found = [
            Sidecar(path, kind, path.suffix, follows_suffix=start != photo.stem)
            for kind, start, ending in forms
            if (path := self._find(photo.parent, start + ending))
        ]
        if path := next(filter(None, (self._find(photo.parent, name) for name in _takeout_names(photo))), None):
            ending = ".json" if path.name == f"{photo.name}.json" else f"{TAKEOUT_ENDING}.json"
            found.append(Sidecar(path, "JSON sidecar", ending, follows_suffix=True))
        return tuple(found)

    def _find(self, folder: Path, name: str) -> Path | None:
        if folder not in self._listings:
            try:
                with os.scandir(folder) as entries:
                    self._listings[folder] = {entry.name.lower(): entry.name for entry in entries if entry.is_file()}
            except OSError:
                self._listings[folder] = {}
        found = self._listings[folder].get(name.lower())
        return folder / found if found else None


def raw_twins(files: list[Path]) -> set[Path]:
    """Return the RAW files among `files` of which the camera also wrote a picture that is among them."""
    pictures = {_shot(file) for file in files if file.suffix.lower() in IMAGE_SUFFIXES}
    return {file for file in files if file.suffix.lower() in RAW_SUFFIXES and _shot(file) in pictures}


def _shot(file: Path) -> tuple[Path, str]:
    return file.parent, _PIXEL_RAW_PAIR.sub("", file.stem.lower())


def _takeout_names(photo: Path) -> Iterator[str]:
    """Yield the names that Takeout gives a photo's JSON, longest first. That of IMG(1).jpg is IMG.jpg(1).json."""
    parts = _TAKEOUT_STEM.fullmatch(photo.stem)
    for stem, copy in dict.fromkeys([(photo.stem, ""), *([parts.groups("")] if parts else [])]):
        name = stem + photo.suffix
        whole = name + TAKEOUT_ENDING
        for length in range(len(whole), min(len(name), _TAKEOUT_LENGTH) - 1, -1):
            yield f"{whole[:length]}{copy}.json"
