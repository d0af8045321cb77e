"""Run one job over files and folders."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from rehue.batch.delivery import Delivery
from rehue.batch.discovery import REVIEW_FOLDER, Found, Input, find_images, is_folder, without_copies
from rehue.batch.naming import Naming
from rehue.batch.options import BatchOptions
from rehue.batch.plan import Task, check_tasks
from rehue.batch.report import Attempts, PhotoReport
from rehue.result import Result
from rehue_shared.cores import cores
from rehue_shared.errors import RehueError, UsageError
from rehue_shared.images import Source, is_rehue_output, open_image
from rehue_shared.options import check_strength
from rehue_shared.parallel import in_order

Job = Callable[[Source], Result]


@dataclass(frozen=True)
class _Ready:
    """A photo that is to get an output: the job that gives its result, and its reference if that is known by now."""

    job: Job
    reference: str | None = None


class Batch:
    """The photos of one command. Making it checks the options and writes nothing."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: BatchOptions,
        *,
        has_references: bool = False,
        variants: int = 1,
        only_changed: bool = False,
        also_read: Sequence[Path] = (),
    ) -> None:
        if options.overwrite and options.skip_existing:
            raise UsageError("--overwrite and --skip-existing contradict each other. Give one.")
        check_strength(options.strength or 0)
        self.options, self.has_references = options, has_references
        self._variants, self._also_read = variants, also_read
        self._naming = Naming(options, paths, has_references=has_references)
        self.found = self._find(paths)
        self.review = self._review_folder(paths) if options.compare and not options.dry_run else None
        self._threads = min(options.jobs or cores(), len(self.found.inputs))
        self._delivery = Delivery(options, only_changed, "n" in self._naming.fields, max(1, cores() // self._threads))
        self.attempts = Attempts()

    @property
    def steps(self) -> int:
        """How often `run` calls `advance`."""
        return len(self.found.inputs) * (2 if "reference" in self._naming.fields else 1)

    def run(self, job: Job, advance: Callable[[], None]) -> Generator[PhotoReport, None, None]:
        """Yield one report for each photo, in order."""
        photos = self.found.inputs
        states: dict[Input, _Ready | PhotoReport] = dict.fromkeys(photos, _Ready(job))
        if "reference" in self._naming.fields:
            # Names depend on the matches, and clashes must be known before anything is written.
            with closing(in_order(partial(self._match, job), photos, threads=self._threads)) as matched:
                for photo in photos:
                    states[photo] = next(matched)
                    advance()
        ready = {photo: state for photo, state in states.items() if isinstance(state, _Ready)}
        tasks = [self._plan(number, photo, state.reference) for number, (photo, state) in enumerate(ready.items(), 1)]
        tasks = check_tasks(tasks, [*(photo.path for photo in photos), *self._also_read], self.options)
        finished = in_order(lambda task: self._finish(ready[task.photo].job, task), tasks, threads=self._threads)
        with closing(finished):
            for state in states.values():
                yield state if isinstance(state, PhotoReport) else next(finished)
                advance()

    def _match(self, job: Job, photo: Input) -> _Ready | PhotoReport:
        """Do the job ahead of the writing, and keep all of its result but the pixels."""
        result = self.attempts.attempt(lambda: job(open_image(photo.path)))
        if isinstance(result, RehueError):
            return PhotoReport(photo.path, "error", photo.problem or str(result))
        if result.status == "no_match":
            return PhotoReport.of(photo.path, result)
        kept = {name: value for name, value in vars(result).items() if name != "source"}
        return _Ready(lambda source: Result(source=source, **kept), result.reference)

    def _plan(self, number: int, photo: Input, reference: str | None) -> Task:
        output, sheet = self._naming.output(photo, reference), self.review and self.review / f"{number:04}.jpg"
        return Task.plan(photo, output, self.options, variants=self._variants, sheet=sheet)

    def _finish(self, job: Job, task: Task) -> PhotoReport:
        path = task.photo.path
        if task.problem:
            return PhotoReport(path, "error", task.problem)
        if self._delivery.can_skip(task):
            return self._delivery.skip(task)
        result = self.attempts.attempt(lambda: job(open_image(path)))
        if isinstance(result, RehueError):
            return PhotoReport(path, "error", str(result))
        if self.options.strength is not None:
            result = result.with_strength(self.options.strength)
        report = self.attempts.attempt(partial(self._delivery.deliver, task, result))
        if isinstance(report, RehueError):
            return PhotoReport(path, "error", str(report), traffic=result.traffic)
        return report

    def _find(self, paths: Sequence[Path]) -> Found:
        """Where outputs land among the photos, rehue's own files are no photos. Elsewhere they may be meant."""
        output = self.options.output and Path(os.path.realpath(self.options.output))
        if output and not any(output.is_relative_to(os.path.realpath(path)) for path in paths):
            return find_images(paths, output=self._naming.folder)
        found = find_images(paths, output=self._naming.folder, is_result=is_rehue_output)
        return without_copies(found, self._naming.could_give) if self.options.name else found

    def _review_folder(self, paths: Sequence[Path]) -> Path | None:
        if len(paths) == 1 and not is_folder(paths[0]):
            return None
        parent = self._naming.folder or (paths[0] if is_folder(paths[0]) else paths[0].parent)
        names = (REVIEW_FOLDER if number == 1 else f"{REVIEW_FOLDER}-{number}" for number in count(1))
        return next(parent / name for name in names if not os.path.lexists(parent / name))
