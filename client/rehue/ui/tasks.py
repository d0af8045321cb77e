"""Work that goes on after its request was answered, so that a lost connection or a reload loses nothing."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from rehue.ui.cache import LruCache
from rehue.ui.spool import Spool
from rehue_shared.errors import BusyError, NotFoundError, RehueError
from rehue_shared.wire.problem import Problem

KEPT = 16  # tasks, those that have ended included
AT_ONCE = 4

Kind = Literal["archive", "training"]


class TaskGoneError(NotFoundError):
    """The task was dismissed, or begun by an earlier process."""

    slug = "task-gone"

    def __init__(self) -> None:
        super().__init__("rehue no longer knows of it. It may have been restarted.")


@dataclass
class Task:
    """A ZIP in the making, or a style in training."""

    id: str
    kind: Kind
    name: str
    stage: str = ""
    share: float = 0
    result: dict[str, Any] | None = None
    problem: Problem | None = None
    file: Spool | None = None
    dismissed: bool = False

    @property
    def running(self) -> bool:
        """Whether it has yet to end."""
        return self.result is None and self.problem is None

    def advance(self, stage: str, share: float) -> None:
        """Note the progress, or end the work if nobody waits for it any more."""
        if self.dismissed:
            raise TaskGoneError
        self.stage, self.share = stage, share

    def describe(self) -> dict[str, Any]:
        """Return the task as JSON data."""
        state = {"state": "running" if self.running else "ended"}
        return state | {name: value for name, value in vars(self).items() if name not in ("file", "dismissed")}


class Tasks:
    """The process's tasks, by the ids that the page gave them."""

    def __init__(self) -> None:
        self._tasks: LruCache[Task] = LruCache(KEPT)
        self._lock = threading.Lock()

    def start(self, task: Task, work: Callable[[Task], dict[str, Any]]) -> Task:
        """Run `work` on a thread of its own. If a task has this id already, return that one and do nothing."""
        with self._lock:
            if known := self._tasks.get(task.id):
                return known
            if sum(other.running for other in self.all()) >= AT_ONCE:
                raise BusyError("rehue is busy with other ZIPs and styles. Try again when one is done.")
            self._tasks.put(task.id, task)
        threading.Thread(target=_run, args=(task, work), daemon=True).start()
        return task

    def all(self) -> list[Task]:
        """List those that have not been dismissed."""
        return self._tasks.items()

    def is_training(self, style: str) -> bool:
        """Whether a task is training this style now."""
        return any(task.running and (task.kind, task.name) == ("training", style) for task in self.all())

    def get(self, id: str) -> Task:
        """Return a task, or raise `TaskGoneError`."""
        if task := self._tasks.get(id):
            return task
        raise TaskGoneError

    def dismiss(self, id: str) -> None:
        """Forget a task, and stop it at its next step."""
        if task := self._tasks.get(id):
            task.dismissed = True
        self._tasks.discard(id)


def _run(task: Task, work: Callable[[Task], dict[str, Any]]) -> None:
    try:
        task.result = work(task)
    except RehueError as error:
        task.problem = Problem.of(error.status, error.slug, str(error))
    except Exception:
        logging.getLogger(__name__).exception("A task failed")
        task.problem = Problem.of(RehueError.status, RehueError.slug, "rehue failed unexpectedly. Its log says where.")
