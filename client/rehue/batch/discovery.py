"""Find the images among the paths that a user gave."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rehue_shared.errors import UsageError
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


@dataclass
class Found:
    """The inputs in order, and the number of files in the folders that are none."""

    inputs: list[Input] = field(default_factory=list)
    passed_over: int = 0


def find_images(
    paths: Sequence[Path], *, output: Path | None = None, is_result: Callable[[Path], bool] = lambda _: False
) -> Found:
    """Search folders recursively. A named file is always taken; an `output` folder inside an input is not entered."""
    found = Found()
    paths = list({_location(path): path for path in paths}.values())
    named = set(paths)
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            # `*.jpg` names the results of the last run along with their photos.
            if RESULT_MARK in path.name and path.with_name(path.name.replace(RESULT_MARK, ".")) in named:
                found.passed_over += 1
            else:
                found.inputs.append(Input(path, Path(path.name)))
            continue
        prefix = Path(_location(path).name if len(paths) > 1 else "")
        for file, problem in _walk(path, output):
            if problem or (_is_image(file) and not is_result(file)):
                found.inputs.append(Input(file, prefix / file.relative_to(path), problem))
            else:
                found.passed_over += 1
    if not found.inputs:
        others = f" ({found.passed_over} other files or earlier results were passed over)" if found.passed_over else ""
        raise UsageError(f"There are no images in {', '.join(map(str, paths))}{others}.")
    return found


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
        elif not _STRAY_FOLDER.fullmatch(entry.name) and not (output and path.resolve() == output.resolve()):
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
