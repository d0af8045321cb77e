"""One owner's styles and trainings, and every step that they can take.

The ledger is a single document, so a step, with the limits that it checks, happens whole or not at all. Batches and
trained styles are documents of their own, which count only while the ledger names them.

    uploading -> queued <-> running -> done
        any of these three -> failed
"""

import uuid
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from rehue_shared.errors import BusyError, NameTakenError, NotFoundError, TooLargeError, UsageError
from rehue_shared.limits import MAX_PENDING_TRAININGS, MAX_STYLE_PHOTOS, MAX_STYLES
from rehue_shared.wire.batch import require_enough

LEASE_SECONDS = 15  # of silence, after which a worker counts as dead; less would mistake a busy one for it
IDLE_SECONDS = 120  # without an upload or a poll, after which a training may have to make room for another
KEPT_SECONDS = 6 * 3600  # without any news, after which a training is forgotten and its batches deleted
MAX_ATTEMPTS = 3  # a training that kills its worker must not go on to kill them all
_KEPT_OUTCOMES = 8  # finished trainings that can still be polled
_FULL = f"There are {MAX_STYLES} styles already, which is the limit. Remove one first."


class BatchSummary(NamedTuple):
    """What an uploaded batch held."""

    good: int
    low: int
    checksum: int


class _Part(BaseModel):
    """A part of the ledger."""

    model_config = ConfigDict(defer_build=True)


class Job(_Part):
    """A training."""

    style: str
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """Names its documents. Unlike the name that the client chose, it is never used twice."""
    state: Literal["uploading", "queued", "running", "done", "failed"] = "uploading"
    batches: dict[int, BatchSummary] = {}
    touched: float = 0
    attempt: int = 0
    progress: float = 0
    message: str = ""
    cause: str = ""
    """Why the last attempt broke off, if that is known."""

    @property
    def pending(self) -> bool:
        return self.state not in ("done", "failed")

    @property
    def photos(self) -> int:
        return sum(summary.good for summary in self.batches.values())

    @property
    def file(self) -> str:
        """Names this attempt's result, so that a worker which has lost the job cannot overwrite its successor's."""
        return f"{self.id}/{self.attempt}"

    def needs_worker(self, now: float) -> bool:
        """Whether it waits for a worker, or has lost the one it had."""
        return self.state == "queued" or (self.state == "running" and now - self.touched > LEASE_SECONDS)

    def advance(self, progress: float) -> None:
        self.progress = progress

    def requeue(self, cause: str = "") -> None:
        self.state, self.progress, self.cause = "queued", 0, cause

    def fail(self, message: str) -> None:
        self.state, self.message = "failed", message


class Published(_Part):
    """A style that is ready: the name of its file, and the number of its good photos."""

    file: str
    photos: int


class Ledger(_Part):
    """Styles by name, and jobs by the name that their client gave them."""

    version: Literal[1] = 1
    styles: dict[str, Published] = {}
    jobs: dict[str, Job] = {}

    def style(self, name: str) -> Published:
        if name not in self.styles:
            raise NotFoundError(f"There is no style named {name!r}. `rehue style list` shows those that there are.")
        return self.styles[name]

    def job(self, style: str, name: str) -> Job:
        job = self.jobs.get(name)
        if job is None or job.style != style:
            raise NotFoundError(f"Style {style!r} has no training {name!r}. Upload its signatures first.")
        return job

    def receive(self, style: str, name: str, number: int, summary: BatchSummary, now: float) -> Job:
        """Note a batch, opening its job if it is the first. A repeated batch changes nothing."""
        job = self.jobs.get(name) or self._open(style, name, now)
        if job.style != style:
            raise NameTakenError(f"Training {name!r} belongs to another style. Choose a new name for each training.")
        if job.state == "uploading":
            job.batches[number], job.touched = summary, now
            if sum(good + low for good, low, _ in job.batches.values()) > MAX_STYLE_PHOTOS:
                raise TooLargeError(f"A style takes at most {MAX_STYLE_PHOTOS:,} photos. Choose fewer.")
        elif job.batches.get(number) != summary:
            raise NameTakenError(job.message or f"Training {name!r} has started, and takes no more batches.")
        return job

    def start(self, style: str, name: str, now: float) -> Job:
        """Queue a job whose batches are all there. A job that has started is left as it is."""
        job = self.job(style, name)
        if job.state == "uploading":
            if missing := set(range(max(job.batches))) - set(job.batches):
                raise UsageError(f"Batch {min(missing)} is missing. Upload it, then start again.")
            require_enough(job.photos)
            job.state, job.touched = "queued", now
        return job

    def keep_waiting(self, style: str, name: str, now: float) -> Job:
        """Note that the client of a queued job is still there."""
        job = self.job(style, name)
        if job.state == "queued":
            job.touched = now
        return job

    def remove(self, style: str) -> None:
        """Delete a style, and stop the trainings that would bring it back."""
        stopped = [job for job in self.jobs.values() if job.pending and job.style == style]
        for job in stopped:
            job.fail("The style was removed during its training.")
        if style in self.styles or not stopped:
            self.style(style)
            del self.styles[style]

    def claim(self, name: str, now: float) -> Job | None:
        """Take a job that needs a worker, as a new attempt."""
        job = self.jobs.get(name)
        if job is None or not job.needs_worker(now):
            return None
        if job.attempt >= MAX_ATTEMPTS:
            cause = job.cause or "its worker died"
            job.fail(
                f"Its training broke off {MAX_ATTEMPTS} times ({cause}). Check the free memory, and train it again."
            )
            return None
        job.state, job.attempt, job.progress, job.touched = "running", job.attempt + 1, 0, now
        return job

    def abandon(self, name: str, message: str) -> None:
        """Fail a job, unless it has ended."""
        if (job := self.jobs.get(name)) and job.pending:
            job.fail(message)

    def held(self, claim: Job) -> Job | None:
        """Return the job, unless it has been stopped or taken over since it was claimed."""
        running = (job for job in self.jobs.values() if job.state == "running")
        return next((job for job in running if job.file == claim.file), None)

    def publish(self, job: Job) -> None:
        """Make a job's result the style of its name."""
        if self._has_room(job.style):
            self.styles[job.style] = Published(file=job.file, photos=job.photos)
            job.state, job.progress = "done", 1
        else:
            job.fail(_FULL)

    def forget_old(self, now: float) -> None:
        """Drop abandoned jobs, and all but the latest outcomes."""
        latest = sorted(self.jobs.items(), key=lambda item: item[1].touched, reverse=True)
        surplus = [name for name, job in latest if not job.pending][_KEPT_OUTCOMES:]
        self.jobs = {name: job for name, job in latest if name not in surplus and now - job.touched < KEPT_SECONDS}

    def _has_room(self, style: str) -> bool:
        return style in self.styles or len(self.styles) < MAX_STYLES

    def _open(self, style: str, name: str, now: float) -> Job:
        if not self._has_room(style):
            raise TooLargeError(_FULL)
        pending = [job for job in self.jobs.values() if job.pending]
        if len(pending) >= MAX_PENDING_TRAININGS:
            # Interrupted commands leave jobs behind, which must not lock their owner out.
            spare = [job for job in pending if job.style == style or now - job.touched > IDLE_SECONDS]
            if not spare:
                raise BusyError(f"{MAX_PENDING_TRAININGS} trainings are under way. Try again when one has finished.")
            min(spare, key=lambda job: job.touched).fail("Its training made room for a newer one. Train it again.")
        self.jobs[name] = Job(style=style)
        return self.jobs[name]
