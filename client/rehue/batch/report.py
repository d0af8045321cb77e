"""What became of one input, and how a run carries on after a failure."""

import errno
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rehue.transport.traffic import Link, Traffic
from rehue_shared import errors

if TYPE_CHECKING:
    from rehue.result import Result

Value = TypeVar("Value")

# These say nothing about the input at hand, and would befall every later one too.
_LASTING = (
    errors.EmptyLibraryError,
    errors.ForbiddenError,
    errors.MissingExtraError,
    errors.NotFoundError,
    errors.StorageError,
    errors.UnauthorizedError,
    errors.UnreachableError,
)
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class PhotoReport:
    """A photo's line of the report."""

    input: Path
    status: str
    message: str
    output: Path | None = None
    traffic: Traffic = field(default_factory=Traffic)
    result_bytes: int = 0
    sheet: Path | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """The result's report and the files written. Empty for a photo that failed, or was skipped unseen."""

    @classmethod
    def of(cls, photo: Path, result: "Result") -> "PhotoReport":
        """Report a result that has no files yet."""
        return cls(photo, result.status, result.message, traffic=result.traffic, details=result.report())

    def record(self, link: Link | None) -> dict[str, Any]:
        """Return what `--json` prints."""
        output, sheet = (path and str(path) for path in (self.output, self.sheet))
        first = {"input": str(self.input), "output": output, "status": self.status, "reference": None, "message": ""}
        last = {"status": self.status, "message": self.message, **({"sheet": sheet} if sheet else {})}
        return first | self.details | last | self.traffic.report(link, result_bytes=self.result_bytes)


class Attempts:
    """Keeps one bad input from stopping the rest, and a dead server or a full disk from being tried for each."""

    def __init__(self) -> None:
        self.lasting: errors.RehueError | None = None

    def attempt(self, work: Callable[[], Value]) -> Value | errors.RehueError:
        """Return what `work` returns, or the reason why it failed."""
        if self.lasting:
            return self.lasting
        try:
            return work()
        except errors.RehueError as error:
            failure = type(error)(str(error))  # without the traceback, whose frames hold the photo's pixels
            if isinstance(error, _LASTING) or getattr(error.__cause__, "errno", None) in _DISK_FULL:
                failure = self.lasting = self.lasting or failure
            return failure
        except Exception as error:
            return errors.RehueError(f"Failed unexpectedly ({type(error).__name__}: {error}).")
