"""Run one job over files and folders."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from rehue.batch.delivery import Delivery, Destination
from rehue.batch.inputs.discovery import REVIEW_FOLDER, Found, Input, find_images, is_folder, real, without_copies
from rehue.batch.ledger import Ledger
from rehue.batch.naming import Naming
from rehue.batch.options import BatchOptions
from rehue.batch.plan import Planner, Task
from rehue.batch.preload import Preloaded
from rehue.batch.report import Attempts, PhotoReport
from rehue.batch.safety import Safety, check_report_path
from rehue.result import Result
from rehue_shared.cores import cores
from rehue_shared.errors import ImageError, RehueError, UsageError
from rehue_shared.images import RAW_SUFFIXES, Format, Source, is_rehue_output, open_image, sniff_format
from rehue_shared.parallel import in_order

Job = Callable[[Source], Result]
Value = TypeVar("Value")


@dataclass(frozen=True)
class SeriesJob:
    """A job that must see all photos before it can finish any."""

    measure: Callable[[Source], Any]
    plan: Callable[[Sequence[Any]], Sequence[Job]]


class Batch:
    """The photos of one command. Making it checks the options and writes nothing."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: BatchOptions,
        *,
        has_references: bool = False,
        each: bool = False,
        variants: int = 1,
        only_changed: bool = False,
        also_read: Sequence[Path] = (),
        preloaded: Preloaded | None = None,
    ) -> None:
        if options.overwrite and options.skip_existing:
            raise UsageError("--overwrite and --skip-existing contradict each other. Give one.")
        self.options, self.has_references = options, has_references
        self._variants, self._only_changed, self._given = variants, only_changed, [*paths, *also_read]
        self._naming = Naming(options, paths, has_references=has_references, each=each)
        check_report_path(options)
        self.found = self._find(paths)
        is_one_picture = len(paths) == 1 and not is_folder(paths[0]) and not each
        self.review = (
            self._review_folder(paths) if options.compare and not (options.dry_run or is_one_picture) else None
        )
        self._threads = min(options.jobs or cores(), len(self.found.inputs))
        self.attempts = Attempts(patient=len(self.found.inputs) > 1)
        self._preloaded = preloaded

    def steps(self, job: Job | SeriesJob) -> int:
        """Tell how often `run` calls `advance`."""
        return len(self.found.inputs) * (2 if isinstance(job, SeriesJob) or self._naming.needs_results else 1)

    def run(self, job: Job | SeriesJob, advance: Callable[[], None]) -> Generator[PhotoReport, None, None]:
        """Yield one report for each photo, in order."""
        jobs, results, failures = self._prepare(job, advance)
        planner = Planner(self.options, variants=self._variants, review=self.review)
        tasks = [
            Task(photo, problem=str(failures[photo]))
            if photo in failures
            else planner.task(photo, self._naming.outputs(photo, results.get(photo)))
            for photo in self.found.inputs
        ]
        with closing(Ledger()) as ledger:
            # A file that is no picture fails for that reason, and takes no name from one that is.
            checked = [task if _looks_readable(task.photo.path) else Task(task.photo) for task in tasks]
            safety = Safety(checked, self._given, self.options, ledger, self._naming.template.numbered)
            problems = {task.photo: safety.problem(task) for task in checked}
            threads = max(1, cores() // self._threads)
            destination = Destination(self.options, ledger, safety, self._naming.scheme, self._only_changed, threads)

            def finish(task: Task) -> PhotoReport:
                if problem := task.problem or problems[task.photo]:
                    return PhotoReport(task.photo.path, "error", problem)
                return self._finish(jobs[task.photo], task, destination)

            with closing(in_order(finish, tasks, threads=self._threads)) as reports:
                for report in reports:
                    yield report
                    advance()

    def _prepare(
        self, job: Job | SeriesJob, advance: Callable[[], None]
    ) -> tuple[dict[Input, Job], dict[Input, Result], dict[Input, RehueError]]:
        """Make a first pass if the run needs one. Return each photo's job, the results so far and the failures."""
        if isinstance(job, SeriesJob):
            measured, failures = self._first_pass(job.measure, advance)
            return dict(zip(measured, job.plan(list(measured.values())), strict=True)), {}, failures
        if not self._naming.needs_results:
            return dict.fromkeys(self.found.inputs, job), {}, {}
        # Names depend on the matches, and clashes must be known before anything is written.
        results, failures = self._first_pass(partial(self._match, job), advance)
        self._naming.template.check_fields(results.values())
        return {photo: result.with_source for photo, result in results.items()}, results, failures

    def _first_pass(
        self, work: Callable[[Source], Value], advance: Callable[[], None]
    ) -> tuple[dict[Input, Value], dict[Input, RehueError]]:
        values, failures = {}, {}
        outcomes = in_order(partial(self._attempt, work), self.found.inputs, threads=self._threads)
        with closing(outcomes):
            for photo, outcome in zip(self.found.inputs, outcomes, strict=True):
                if isinstance(outcome, RehueError):
                    failures[photo] = outcome
                else:
                    values[photo] = outcome
                advance()
        return values, failures

    def _attempt(self, work: Callable[[Source], Value], photo: Input) -> Value | RehueError:
        if photo.problem:
            return ImageError(photo.problem)
        opened = self._preloaded.open if self._preloaded else partial(open_image, photo.path)
        return self.attempts.attempt(lambda: work(opened()))

    def _match(self, job: Job, source: Source) -> Result:
        """Do the job ahead of the writing, and keep all of its result but the pixels."""
        result = job(source)
        self._naming.template.fields_of(result)  # now, in parallel, and while a failure is still this photo's
        return result.without_pixels()

    def _finish(self, job: Job, task: Task, destination: Destination) -> PhotoReport:
        result = self._attempt(job, task.photo)
        if isinstance(result, RehueError):
            return PhotoReport(task.photo.path, "error", str(result))
        report = self.attempts.attempt(Delivery(destination, task, result).deliver)
        if isinstance(report, RehueError):
            return PhotoReport(task.photo.path, "error", str(report), result.traffic)
        return report

    def _find(self, paths: Sequence[Path]) -> Found:
        """Where outputs land among the photos, rehue's own files are no photos. Elsewhere they may be meant."""
        output = self.options.output and real(self.options.output)
        if output and not any(output.is_relative_to(real(path)) for path in paths):
            return find_images(paths, output=self._naming.folder)
        found = find_images(paths, output=self._naming.folder, is_result=is_rehue_output)
        return without_copies(found, self._naming.template.could_give) if self.options.name else found

    def _review_folder(self, paths: Sequence[Path]) -> Path:
        parent = self._naming.folder or (paths[0] if is_folder(paths[0]) else paths[0].parent)
        names = (REVIEW_FOLDER if number == 1 else f"{REVIEW_FOLDER}-{number}" for number in count(1))
        return next(parent / name for name in names if not os.path.lexists(parent / name))


def _looks_readable(photo: Path) -> bool:
    """Whether a file may yield an output at all. Most RAW files start like a TIFF."""
    format = sniff_format(photo)
    return format is not None and not (format == Format.TIFF and photo.suffix.lower() in RAW_SUFFIXES)
