"""Every file that a run may write, checked before the first one is."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rehue.batch.discovery import SHEET_SUFFIX, Input
from rehue.batch.naming import looks_readable
from rehue.batch.options import BatchOptions
from rehue_shared.files import identity

_IGNORES_CASE = sys.platform in ("darwin", "win32")


@dataclass(frozen=True)
class Files:
    """One picture and, where they are asked for, its sidecars."""

    picture: Path
    recipe: Path | None
    lut: Path | None

    @classmethod
    def at(cls, picture: Path, options: BatchOptions) -> "Files":
        """Name the sidecars of `picture`."""
        recipe, lut = (picture.with_name(picture.name + suffix) for suffix in (".json", ".cube"))
        return cls(picture, recipe if options.save_recipe else None, lut if options.save_lut else None)


@dataclass(frozen=True)
class Task:
    """A photo and where its results go: the best first, then the variants."""

    photo: Input
    files: Sequence[Files]
    sheet: Path | None
    problem: str = ""

    @classmethod
    def plan(cls, photo: Input, output: Path, options: BatchOptions, *, variants: int, sheet: Path | None) -> "Task":
        """Name all files of a photo. Its sheet goes to `sheet` in a review, and else beside the output."""
        pictures = [output, *(output.with_stem(f"{output.stem}.v{rank}") for rank in range(2, variants + 1))]
        sheet = (sheet or output.with_name(output.name + SHEET_SUFFIX)) if options.compare else None
        return cls(photo, [Files.at(picture, options) for picture in pictures], sheet, photo.problem)

    @property
    def output(self) -> Path:
        """The best result's picture."""
        return self.files[0].picture

    def paths(self) -> list[Path]:
        """List every file that the task may write."""
        paths = [path for files in self.files for path in (files.picture, files.recipe, files.lut)]
        return [path for path in (*paths, self.sheet) if path]


def check_tasks(tasks: Sequence[Task], inputs: Iterable[Path], options: BatchOptions) -> list[Task]:
    """Give a `problem` to each task that would write over an input, another task's file or an existing one."""
    protected = {identity(path) for path in inputs} - {None}
    numbered = "{reference}-{n}" if "{reference}" in (options.name or "") else "{name}-{n}"
    claims: dict[str, list[Path]] = defaultdict(list)
    readable = [task for task in tasks if looks_readable(task.photo.path)]
    for task in readable:
        for path in task.paths():
            claims[_key(path)].append(task.photo.path)

    def problem(task: Task) -> str:
        for path in task.paths():
            if identity(path) in protected:
                return f"The output {path} is an input, which rehue never overwrites. Choose another with -o or --name."
            if len(rivals := claims[_key(path)]) > 1:
                other = rivals[rivals[0] == task.photo.path]
                return f"{other} would be written to {path} too. Rename one, or number them: --name '{numbered}'."
            if os.path.lexists(path) and not (options.overwrite or options.skip_existing):
                return f"{path} exists already. Use --overwrite to replace it, or --skip-existing to resume."
        return ""

    problems = {task.photo: problem(task) for task in readable}
    return [replace(task, problem=task.problem or problems.get(task.photo, "")) for task in tasks]


def _key(path: Path) -> str:
    real = os.path.realpath(path)
    return real.casefold() if _IGNORES_CASE else real
