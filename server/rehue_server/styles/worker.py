"""Take queued trainings, one at a time, and see each through to its publication."""

import logging
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

from rehue_server.styles.ledger import Job, Ledger
from rehue_server.styles.process import CrashError
from rehue_server.styles.storage import StyleStorage
from rehue_shared.errors import StorageError

Train = Callable[[Iterable[bytes], Callable[[float], None]], bytes]
"""Turns batches into a style's file. It reports its progress about twice a second, and stops if that raises."""

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())  # with no server's log to go to, the job's own message is enough


class _StoppedError(Exception):
    """This worker is closing, or the job is no longer its own."""


class Worker:
    """Every server process has one. They agree through the ledger on who trains what."""

    def __init__(self, train: Train) -> None:
        self._train = train
        self._thread = ThreadPoolExecutor(1, "style-training")
        self._offered: set[tuple[str, str]] = set()
        self._unrecorded: dict[tuple[str, str], str] = {}
        self._lock = Lock()
        self._closing = Event()

    def offer(self, storage: StyleStorage, name: str) -> None:
        """Train a job when its turn comes, unless another worker has taken it by then."""
        with self._lock:
            if (storage.key, name) not in self._offered and not self._closing.is_set():
                self._offered.add((storage.key, name))
                self._thread.submit(self._take, storage, name)

    def unrecorded_failure(self, storage: StyleStorage, name: str) -> str | None:
        """Tell why a job has failed, if the store could not even take note of that, as on a full disk."""
        return self._unrecorded.get((storage.key, name))

    def close(self) -> None:
        """Stop, and put the running job back in the queue."""
        with self._lock:
            self._closing.set()
        self._thread.shutdown(cancel_futures=True)

    def _take(self, storage: StyleStorage, name: str) -> None:
        try:
            if failure := self.unrecorded_failure(storage, name):
                storage.change(lambda ledger: ledger.abandon(name, failure))
                del self._unrecorded[storage.key, name]
            elif claim := storage.change(lambda ledger: ledger.claim(name, time.time())):
                self._attempt(storage, claim)
            storage.sweep_all()
        except StorageError as error:
            self._unrecorded[storage.key, name] = str(error)
            _log.warning("The store failed during the training of a style: %s", error)
        except Exception:
            _log.exception("The store failed during the training of a style")
        finally:
            with self._lock:
                self._offered.discard((storage.key, name))

    def _attempt(self, storage: StyleStorage, claim: Job) -> None:
        def update_job(step: Callable[[Ledger, Job], None]) -> bool:
            """Renew the lease and take a step, if the job is still this attempt's."""

            def if_held(ledger: Ledger) -> bool:
                if job := ledger.held(claim):
                    job.touched = time.time()
                    step(ledger, job)
                return job is not None

            return storage.change(if_held)

        def report(progress: float) -> None:
            if self._closing.is_set() or not update_job(lambda _, job: job.advance(progress)):
                raise _StoppedError

        try:
            batches = (storage.batch(claim, number) for number in sorted(claim.batches))
            storage.put_style(claim, self._train(batches, report))
            update_job(Ledger.publish)
        except StorageError as error:
            message = str(error)
            update_job(lambda _, job: job.fail(message))
        except _StoppedError:
            update_job(lambda _, job: job.requeue())
        except Exception as error:
            cause = str(error) if isinstance(error, CrashError) else type(error).__name__
            _log.exception("The training of a style broke off: %s", cause)
            update_job(lambda _, job: job.requeue(cause))
