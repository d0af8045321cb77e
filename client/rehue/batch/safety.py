"""Which files a run may write and remove. All of its names are checked before the first is written."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from rehue.batch.inputs.discovery import RESULT_MARK, SHEET_SUFFIX, Input, is_folder, real
from rehue.batch.ledger import Ledger
from rehue.batch.options import BatchOptions
from rehue.batch.plan import Task, is_recipe_or_lut
from rehue.batch.table import REPORT_START
from rehue_shared.errors import OutputError, UsageError
from rehue_shared.files import file_status, have_same_bytes, identity, read_start
from rehue_shared.images import IMAGE_SUFFIXES, RAW_SUFFIXES, is_rehue_output

_IGNORES_CASE = sys.platform in ("darwin", "win32")


class Safety:
    """Knows what a run reads, and what each of its tasks may write."""

    def __init__(
        self, tasks: Sequence[Task], given: Iterable[Path], options: BatchOptions, ledger: Ledger, numbered: str
    ) -> None:
        """`given` are the paths that the user named as inputs. `numbered` is a template under which no names clash."""
        self._options, self._ledger, self._numbered = options, ledger, numbered
        read = [*given, *(task.photo.path for task in tasks)]
        linked = [real(path) for path in read if os.path.islink(path)]  # noqa: PTH114 (never raises)
        folders = {path if is_folder(path) else path.parent for path in (*read, *linked)}
        self._input_folders = set(map(real, folders))
        read += [sidecar.path for task in tasks for sidecar in task.sidecars.values()]
        self._inputs = {identity(path) for path in read} - {None}
        self._claims: dict[str, list[Input]] = defaultdict(list)
        for task in tasks:
            for path in task.paths():
                self._claims[_key(path)].append(task.photo)

    def problem(self, task: Task) -> str:
        """Tell why the task must not run: it would write over an input, another output or an existing file."""
        options = self._options
        for path in task.paths():
            if identity(path) in self._inputs:
                return f"The output {path} is an input, which rehue never overwrites. Choose another with -o or --name."
            if len(rivals := self._claims[_key(path)]) > 1:
                other = next((rival.path for rival in rivals if rival != task.photo), "Another of its objects")
                return f"{other} would be written to {path} too. Number them: --name '{self._numbered}'."
            if not os.path.lexists(path):
                continue
            if self._is_original(path, task):
                return (
                    f"{path} lies among the inputs and was not written by rehue, so it is never replaced. "
                    "Choose another output with -o or --name."
                )
            if not (options.overwrite or options.skip_existing):
                return f"{path} exists already. Use --overwrite to replace it, or --skip-existing to resume."
        return ""

    def leftovers(self, task: Task, origin: str, current: Iterable[Path]) -> list[Path]:
        """List what earlier runs wrote for the photo that is not among its `current` files."""
        related = [path for path in task.related_paths() if os.path.lexists(path)]
        found = {_key(path): path for path in (*self._ledger.files(origin), *related)}
        for path in current:
            found.pop(_key(path), None)
        return [
            path
            for key, path in found.items()
            if set(self._claims.get(key, ())) <= {task.photo}
            and identity(path) not in self._inputs
            and not self._ledger.is_changed(path)  # a retouched result still has rehue's marks, but is its owner's work
            and (self._is_rehues(path) or _is_copied_sidecar(path, task))
        ]

    def _is_original(self, path: Path, task: Task) -> bool:
        """Whether replacing the file would lose one of the user's own, in or under a folder that the run reads."""
        if self._input_folders.isdisjoint((real(path.parent) / path.name).parents):
            return False
        status, sidecar = file_status(path), task.sidecars.get(path)
        if not (status and status.st_size):
            return False
        return not (self._is_rehues(path) or have_same_bytes(path, sidecar.path if sidecar else task.photo.path))

    def _is_rehues(self, path: Path) -> bool:
        if not os.path.isfile(path):  # noqa: PTH113 (never raises)
            return False
        if path.suffix.lower() in IMAGE_SUFFIXES:
            by_content = RESULT_MARK in path.name or path.name.endswith(SHEET_SUFFIX) or is_rehue_output(path)
        else:
            by_content = is_recipe_or_lut(path)
        return by_content or self._ledger.settings(path) is not None


def check_report_path(options: BatchOptions) -> None:
    """Refuse a `--report` that could not be written at the end. It replaces nothing but an earlier report."""
    path = options.report
    if path is None:
        return
    if path.suffix.lower() in IMAGE_SUFFIXES | RAW_SUFFIXES or is_folder(path):
        raise UsageError(f"--report {path} must name a table, such as report.csv.")
    if (status := file_status(path)) and status.st_size and read_start(path, len(REPORT_START)) != REPORT_START:
        raise OutputError(f"{path} is not a report as rehue wrote it, so it is never replaced. Choose another name.")
    if status and not (options.overwrite or options.skip_existing):
        raise OutputError(f"{path} exists already. Use --overwrite to replace it, or choose another name.")


def _is_copied_sidecar(path: Path, task: Task) -> bool:
    return path in task.sidecars and have_same_bytes(path, task.sidecars[path].path)


def _key(path: Path) -> str:
    location = os.path.realpath(path)
    return location.casefold() if _IGNORES_CASE else location
