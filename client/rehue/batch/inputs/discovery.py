"""Find the images among the paths that a user gave."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rehue.batch.inputs.sidecars import Siblings, raw_twins
from rehue_shared.errors import UsageError
from rehue_shared.files import file_status, have_same_bytes
from rehue_shared.images import IMAGE_SUFFIXES, RAW_SUFFIXES, sniff_format

RESULT_MARK = ".rehue."
SHEET_SUFFIX = ".compare.jpg"
REVIEW_FOLDER = "rehue-review"

_STRAY_FOLDER = re.compile(rf"\..*|__MACOSX|@eaDir|\$RECYCLE\.BIN|{REVIEW_FOLDER}(-\d+)?")
_THUMBNAIL_SUFFIX = ".thm"  # a JPEG that cameras put beside a video


@dataclass(frozen=True)
class Input:
    """A file to work on, and the path that it gets under an output folder or in the library."""

    path: Path
    relative: Path
    given: Path
    """The PATH that it is, or lies under."""
    problem: str = ""
    """Why it cannot be read, where that is known already."""


@dataclass(frozen=True)
class Found:
    """The inputs in order, and the files that are none."""

    inputs: list[Input]
    passed_over: int
    """Files that are no photos, or earlier results."""
    raw_twins: int
    """RAW files whose JPEG or HEIC is among the inputs."""


def find_images(
    paths: Sequence[Path], *, output: Path | None = None, is_result: Callable[[Path], bool] = lambda _: False
) -> Found:
    """Search folders recursively, and take each file once. An `output` folder inside an input is not entered.

    A named file is taken whatever it is, unless it belongs to another that is named, as happens with `*`.
    """
    paths = list({absolute(path): path for path in paths}.values())
    belonging = _belonging([path for path in paths if not is_folder(path)])
    walker = _Walker(output)
    inputs: dict[Path, Input] = {}
    passed_over = len(belonging)
    for path in paths:
        if is_folder(path):
            prefix = Path(absolute(path).name if len(paths) > 1 else "")
            for file, problem in walker.files(path):
                if problem or (_is_image(file) and not is_result(file)):
                    inputs.setdefault(absolute(file), Input(file, prefix / file.relative_to(path), path, problem))
                else:
                    passed_over += 1
        elif path not in belonging:
            inputs.setdefault(absolute(path), Input(path, Path(path.name), path))
    if not inputs:
        others = f" Passed over {passed_over:,}: not photos, or earlier results. Name a file to take it all the same."
        raise UsageError(f"There are no images in {', '.join(map(str, paths))}.{others if passed_over else ''}")
    twins = raw_twins(list(inputs))
    return Found([image for location, image in inputs.items() if location not in twins], passed_over, len(twins))


def without_copies(found: Found, is_named_like_output: Callable[[Path], bool]) -> Found:
    """Pass over the results of unchanged photos: plain copies, which only their names tell from the photos."""
    originals, suspects = defaultdict(list), {}
    for photo in found.inputs:
        if status := file_status(photo.path):
            if is_named_like_output(photo.path):
                suspects[photo] = status.st_size
            else:
                originals[status.st_size].append(photo.path)
    copies = {
        photo
        for photo, size in suspects.items()
        if any(have_same_bytes(photo.path, original) for original in originals[size])
    }
    inputs = [photo for photo in found.inputs if photo not in copies]
    return Found(inputs, found.passed_over + len(copies), found.raw_twins)


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, this does not raise for a name that is too long or out of reach."""
    return os.path.isdir(path)  # noqa: PTH112


def absolute(path: Path) -> Path:
    """Return the path from the root, without `..`. A link keeps its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def real(path: Path) -> Path:
    """Return the path with its links followed. Unlike `Path.resolve`, this does not raise for a loop."""
    return Path(os.path.realpath(path))


class _Walker:
    """Enters each folder once, however many links lead to it."""

    def __init__(self, output: Path | None) -> None:
        self._output = output and real(output)
        self._entered: set[Path] = set()

    def files(self, root: Path) -> list[tuple[Path, str]]:
        """List the files under `root` in a file browser's order, and each unreadable folder with the reason."""
        links: list[Path] = []
        found = list(self._walk(root, links))
        for link in links:  # last, so that a folder keeps its own name; the list grows meanwhile
            if not real(root).is_relative_to(real(link)):  # a link upward leads to photos that were not asked for
                found += self._walk(link, links)
        return sorted(found, key=lambda entry: [_natural(part) for part in entry[0].parts[len(root.parts) :]])

    def _walk(self, folder: Path, links: list[Path]) -> Iterator[tuple[Path, str]]:
        if (location := real(folder)) in self._entered:
            return
        self._entered.add(location)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield folder, f"Could not read this folder: {error.strerror}."
            return
        for entry in entries:
            path = folder / entry.name
            if not (is_folder(path) if entry.is_symlink() else entry.is_dir()):
                yield path, ""
            elif _STRAY_FOLDER.fullmatch(entry.name) or real(path) == self._output:
                continue
            elif entry.is_symlink():
                links.append(path)
            else:
                yield from self._walk(path, links)


def _belonging(files: Sequence[Path]) -> set[Path]:
    """Return those of the named files that are results or sidecars of the others."""
    stems = {file.parent / file.stem for file in files}
    siblings = Siblings()
    photos = (file for file in files if file.suffix.lower() in IMAGE_SUFFIXES)
    sidecars = {sidecar.path for photo in photos for sidecar in siblings.sidecars(photo)}

    def is_result(file: Path) -> bool:
        stem, mark, _ = file.name.rpartition(RESULT_MARK)
        return bool(mark) and not stems.isdisjoint(file.parent / name for name in (stem, re.sub(r"-\d+$", "", stem)))

    return {file for file in files if file in sidecars or is_result(file)}


def _natural(name: str) -> tuple[list[str | int], str]:
    """Sort as a file browser does, 2 before 10, so that {n} follows the order of shooting."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))], name


def _is_image(file: Path) -> bool:
    name, suffix = file.name.lower(), file.suffix.lower()
    if name.startswith(".") or RESULT_MARK in name or name.endswith((SHEET_SUFFIX, _THUMBNAIL_SUFFIX)):
        return False
    if os.path.exists(file) and not os.path.isfile(file):  # noqa: PTH110, PTH113 (these never raise)
        return False  # a pipe or a device, which might never end
    return suffix in IMAGE_SUFFIXES or suffix in RAW_SUFFIXES or sniff_format(file) is not None
