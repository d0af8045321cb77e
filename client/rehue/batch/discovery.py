"""Find the images among the paths that a user gave."""

import filecmp
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rehue_shared.errors import UsageError
from rehue_shared.files import is_same_file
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
    problem: str = ""
    """Why it cannot be read, where that is known already."""


@dataclass(frozen=True)
class Found:
    """The inputs in order, and the number of files in the folders that are none."""

    inputs: list[Input]
    passed_over: int


def find_images(
    paths: Sequence[Path], *, output: Path | None = None, is_result: Callable[[Path], bool] = lambda _: False
) -> Found:
    """Search folders recursively, and take each file once. An `output` folder inside an input is not entered.

    A named file is taken whatever it is, unless it is the result of another: `*.jpg` names both.
    """
    paths = list({_location(path): path for path in paths}.values())
    named = {path.parent / path.stem for path in paths}
    inputs: dict[Path, Input] = {}
    passed_over = 0
    for path in paths:
        if is_folder(path):
            prefix = Path(_location(path).name if len(paths) > 1 else "")
            for file, problem in _walk(path, output):
                if problem or (_is_image(file) and not is_result(file)):
                    inputs.setdefault(_location(file), Input(file, prefix / file.relative_to(path), problem))
                else:
                    passed_over += 1
        elif RESULT_MARK in path.name and path.parent / path.name.rpartition(RESULT_MARK)[0] in named:
            passed_over += 1
        else:
            inputs.setdefault(_location(path), Input(path, Path(path.name)))
    if not inputs:
        others = f" Passed over {passed_over:,}: not photos, or earlier results. Name a file to take it all the same."
        raise UsageError(f"There are no images in {', '.join(map(str, paths))}.{others if passed_over else ''}")
    return Found(list(inputs.values()), passed_over)


def without_copies(found: Found, is_named_like_output: Callable[[Path], bool]) -> Found:
    """Pass over the results of unchanged photos: plain copies, which only their names tell from the photos."""
    originals, suspects = defaultdict(list), {}
    for photo in found.inputs:
        with suppress(OSError):  # reported when the photo's turn comes
            size = photo.path.stat().st_size
            if is_named_like_output(photo.path):
                suspects[photo] = size
            else:
                originals[size].append(photo.path)
    copies = {photo for photo, size in suspects.items() if any(_same(photo.path, one) for one in originals[size])}
    return Found([photo for photo in found.inputs if photo not in copies], found.passed_over + len(copies))


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, this does not raise for a name that is too long or out of reach."""
    return os.path.isdir(path)  # noqa: PTH112


def _same(one: Path, other: Path) -> bool:
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False


def _location(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name, which resolve() would lose)


def _walk(folder: Path, output: Path | None) -> Iterator[tuple[Path, str]]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: _natural(entry.name))
    except OSError as error:
        yield folder, f"Could not read this folder: {error.strerror}."
        return
    for entry in entries:
        path = folder / entry.name
        if not entry.is_dir(follow_symlinks=False):
            yield path, ""
        elif not _STRAY_FOLDER.fullmatch(entry.name) and not (output and is_same_file(path, output)):
            yield from _walk(path, output)


def _natural(name: str) -> tuple[list[str | int], str]:
    """Sort as a file browser does, 2 before 10, so that {n} follows the order of shooting."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))], name


def _is_image(file: Path) -> bool:
    name, suffix = file.name.lower(), file.suffix.lower()
    if name.startswith(".") or RESULT_MARK in name or name.endswith((SHEET_SUFFIX, _THUMBNAIL_SUFFIX)):
        return False
    if os.path.exists(file) and not os.path.isfile(file):  # noqa: PTH110, PTH113 (these never raise)
        return False  # a link to a folder, or a pipe that would never end
    return suffix in IMAGE_SUFFIXES or suffix in RAW_SUFFIXES or sniff_format(file) is not None
