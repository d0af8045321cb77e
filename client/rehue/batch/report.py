"""What became of one input, and how a run carries on after a failure."""

import errno
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rehue.transport.traffic import Link, Traffic
from rehue_shared import errors

if TYPE_CHECKING:
    from rehue.batch.doubts import Doubt
    from rehue.batch.table import ReportRow

Value = TypeVar("Value")

STARTUP_SECONDS = 10  # how long a run of many inputs waits for a server that has yet to answer
_PAUSE_SECONDS = 0.5

# These say nothing about the input at hand, and would befall every later one too.
_LASTING = (
    errors.EmptyLibraryError,
    errors.ForbiddenError,
    errors.MissingExtraError,
    errors.NotFoundError,
    errors.StorageError,
    errors.UnauthorizedError,
)
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class PhotoReport:
    """What the run remembers of a photo: no pixels."""

    input: Path
    status: str
    message: str
    traffic: Traffic = field(default_factory=Traffic)
    reference: str | None = None
    outputs: Sequence[Path] = ()
    """Its picture, or its crops: written, found written already, or in a dry run only planned."""
    result_bytes: int = 0
    sheet: Path | None = None
    dropped: Sequence[str] = ()
    doubts: Sequence["Doubt"] = ()
    at_limit: bool = False
    rows: Sequence["ReportRow"] = ()
    """For `--report`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """For `--json`: the result's report, and the files written."""

    def record(self, link: Link | None) -> dict[str, Any]:
        """Return what `--json` prints."""
        first = {"input": str(self.input), "output": None, "status": "", "reference": self.reference, "message": ""}
        last = {"status": self.status, "message": self.message, **({"sheet": str(self.sheet)} if self.sheet else {})}
        return first | dict(self.details) | last | self.traffic.report(link, result_bytes=self.result_bytes)


class Attempts:
    """Keeps one bad input from stopping the rest, and a dead server or a full disk from being tried for each.

    The transport waits out a server that goes away. For one that is away from the start, a `patient` run waits here.
    """

    def __init__(self, *, patient: bool = False) -> None:
        self.lasting: errors.RehueError | None = None
        self._waits_until = time.monotonic() + (STARTUP_SECONDS if patient else 0)
        self._last_was_unanswered = False

    def attempt(self, work: Callable[[], Value]) -> Value | errors.RehueError:
        """Return what `work` returns, or the reason why it failed."""
        while not self.lasting:
            try:
                value = work()
            except errors.RehueError as error:
                if not (isinstance(error, errors.UnreachableError) and time.monotonic() < self._waits_until):
                    return self._failure(error)
                time.sleep(_PAUSE_SECONDS)
            except Exception as error:
                return errors.RehueError(f"Failed unexpectedly ({type(error).__name__}: {error}).")
            else:
                self._last_was_unanswered = False
                return value
        return self.lasting

    def _failure(self, error: errors.RehueError) -> errors.RehueError:
        failure = type(error)(str(error))  # without the traceback, whose frames hold the photo's pixels
        lasts = isinstance(error, _LASTING) or getattr(error.__cause__, "errno", None) in _DISK_FULL
        if isinstance(error, errors.UnreachableError):  # once may be this request's own fault
            lasts, self._last_was_unanswered = self._last_was_unanswered, True
        if lasts:
            failure = self.lasting = self.lasting or failure
        return failure
