"""Run one job over files and folders."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from rehue.batch.delivery import Delivery
from rehue.batch.discovery import REVIEW_FOLDER, Input, find_images
from rehue.batch.naming import Naming
from rehue.batch.options import BatchOptions
from rehue.batch.outcome import Attempts, Outcome
from rehue.batch.plan import Task, check_tasks
from rehue.options import check_strength
from rehue.parallel import in_order
from rehue.result import Result
from rehue_shared.cores import cores
from rehue_shared.errors import RehueError, UsageError
from rehue_shared.images import is_rehue_output, open_image

Job = Callable[[Path], Result]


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
        self.found = find_images(paths, output=self._naming.folder, is_result=self._result_test(paths))
        self.review = self._review_folder(paths) if options.compare and not options.dry_run else None
        self._threads = min(options.jobs or cores(), len(self.found.inputs))
        self._delivery = Delivery(options, only_changed, "n" in self._naming.fields, max(1, cores() // self._threads))
        self.attempts = Attempts()

    @property
    def steps(self) -> int:
        """How often `run` calls `advance`."""
        return len(self.found.inputs) * (2 if "reference" in self._naming.fields else 1)

    def run(self, job: Job, advance: Callable[[], None]) -> Generator[Outcome, None, None]:
        """Yield one outcome for each photo, in order."""
        photos = self.found.inputs
        done: dict[Input, Outcome] = {}
        if "reference" in self._naming.fields:
            # Names depend on the matches, and clashes must be known before anything is written.
            kept, done = self._match_all(job, advance)
            outputs = {photo: self._naming.output(photo, kept[photo.path][0]) for photo in photos if photo not in done}
            job = lambda path: Result(source=open_image(path), **kept[path][1])  # noqa: E731
        else:
            outputs = {photo: self._naming.output(photo) for photo in photos}
        tasks = [self._plan(number, *pair) for number, pair in enumerate(outputs.items(), 1)]
        tasks = check_tasks(tasks, [*(photo.path for photo in photos), *self._also_read], self.options)
        with closing(in_order(partial(self._finish, job), tasks, threads=self._threads)) as outcomes:
            for photo in photos:
                yield done.get(photo) or next(outcomes)
                advance()

    def _match_all(
        self, job: Job, advance: Callable[[], None]
    ) -> tuple[dict[Path, tuple[str | None, dict[str, Any]]], dict[Input, Outcome]]:
        """Return the reference and all but the pixels of each result, and the photos that will have no output."""
        photos = self.found.inputs
        kept, done = {}, {}
        results = in_order(lambda photo: self.attempts.attempt(partial(job, photo.path)), photos, threads=self._threads)
        for photo, result in zip(photos, results, strict=True):
            if isinstance(result, RehueError):
                done[photo] = Outcome(photo.path, "error", photo.problem or str(result))
            elif result.status == "no_match":
                done[photo] = Outcome(photo.path, result.status, result.message, traffic=result.traffic)
            else:
                kept[photo.path] = (
                    result.reference,
                    {key: part for key, part in vars(result).items() if key != "source"},
                )
            advance()
        return kept, done

    def _plan(self, number: int, photo: Input, output: Path) -> Task:
        sheet = self.review and self.review / f"{number:04}.jpg"
        return Task.plan(photo, output, self.options, variants=self._variants, sheet=sheet)

    def _finish(self, job: Job, task: Task) -> Outcome:
        path = task.photo.path
        if task.problem:
            return Outcome(path, "error", task.problem)
        if self._delivery.can_skip(task):
            return Outcome(path, "skipped", f"{task.output} exists.")
        result = self.attempts.attempt(partial(job, path))
        if isinstance(result, RehueError):
            return Outcome(path, "error", str(result))
        if self.options.strength is not None:
            result = result.with_strength(self.options.strength)
        outcome = self.attempts.attempt(partial(self._delivery.deliver, task, result))
        if isinstance(outcome, RehueError):
            return Outcome(path, "error", str(outcome), traffic=result.traffic)
        return outcome

    def _result_test(self, paths: Sequence[Path]) -> Callable[[Path], bool]:
        """Where outputs land among the photos, rehue's own files are no photos. Elsewhere they may be meant."""
        output = self.options.output
        mixed = output is None or any(output.resolve().is_relative_to(path.resolve()) for path in paths)
        return is_rehue_output if mixed else lambda _: False

    def _review_folder(self, paths: Sequence[Path]) -> Path | None:
        if len(paths) == 1 and not paths[0].is_dir():
            return None
        parent = self._naming.folder or (paths[0] if paths[0].is_dir() else paths[0].parent)
        names = (REVIEW_FOLDER if number == 1 else f"{REVIEW_FOLDER}-{number}" for number in count(1))
        return next(parent / name for name in names if not (parent / name).exists())
