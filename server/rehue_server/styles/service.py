"""What the service does for styles."""

import re
import time
import zlib
from functools import lru_cache

from rehue_server.enhance.style import Style
from rehue_server.store import Store
from rehue_server.styles.ledger import IDLE_SECONDS, KEPT_SECONDS, BatchSummary, Job
from rehue_server.styles.process import train_in_child
from rehue_server.styles.storage import StyleStorage
from rehue_server.styles.worker import Train, Worker
from rehue_shared.errors import StorageError, TooLargeError, UsageError
from rehue_shared.limits import MAX_BATCH_BYTES, MAX_STYLE_BATCHES
from rehue_shared.names import check_name
from rehue_shared.wire.batch import Batch
from rehue_shared.wire.documents import StyleInfo, StyleLook, Training, TrainingInfo

_LOADED_STYLES = 16  # kept in memory, at up to 3 KB a photo each; more spares busy servers a reload


class Styles:
    """Safe to call from many threads, and from many processes on one store. An owner sees only their own styles."""

    def __init__(self, store: Store, *, train: Train = train_in_child) -> None:
        self._documents = store.documents
        self._worker = Worker(train)
        self._load = lru_cache(_LOADED_STYLES)(self._read_style)  # a file never changes

    def find(self, owner: str, name: str) -> Style:
        """Return a style that is ready for use."""
        storage, name = StyleStorage.of(self._documents, owner), check_name(name, what="style")
        try:
            return self._load(storage.key, storage.read().style(name).file)
        except StorageError:  # it may have been retrained or removed between the two reads
            return self._load(storage.key, storage.read().style(name).file)

    def upload(self, owner: str, style: str, job: str, batch: int, body: bytes) -> None:
        """Store a batch of signatures. Batches are numbered from 0, and may come in any order or twice."""
        style = check_name(style, what="style")
        if not re.fullmatch(r"[\w-]{1,64}", job, re.ASCII):
            raise UsageError("A training's name is 1 to 64 letters, digits, '-' and '_'. A random UUID will do.")
        if not 0 <= batch < MAX_STYLE_BATCHES:
            raise UsageError(f"Batches are numbered from 0 to {MAX_STYLE_BATCHES - 1}. Put more photos in each.")
        if len(body) > MAX_BATCH_BYTES:
            raise TooLargeError(f"A batch has at most {MAX_BATCH_BYTES:,} bytes. Put fewer photos in each.")
        photos = Batch.from_bytes(body)
        summary = BatchSummary(len(photos.good), len(photos.low), zlib.crc32(body))
        storage = StyleStorage.of(self._documents, owner)
        record = storage.change(lambda ledger: ledger.receive(style, job, batch, summary, time.time()))
        if record.state == "uploading":
            storage.put_batch(record, batch, body)
        if len(record.batches) == 1:  # a new job may have pushed an abandoned one out
            storage.sweep()

    def start(self, owner: str, style: str, job: str) -> Training:
        """Queue a training, unless it has been queued before."""
        storage, style = StyleStorage.of(self._documents, owner), check_name(style, what="style")
        return self._follow(storage, job, storage.change(lambda ledger: ledger.start(style, job, time.time())))

    def training(self, owner: str, style: str, job: str) -> Training:
        """Tell how a training stands. If it has lost its worker, this one takes over."""
        storage, style = StyleStorage.of(self._documents, owner), check_name(style, what="style")
        record = storage.read().job(style, job)
        if record.state == "queued" and time.time() - record.touched > IDLE_SECONDS / 2:
            record = storage.change(lambda ledger: ledger.keep_waiting(style, job, time.time()))
        return self._follow(storage, job, record)

    def remove(self, owner: str, name: str) -> None:
        """Delete a style, and stop its trainings."""
        storage, name = StyleStorage.of(self._documents, owner), check_name(name, what="style")
        storage.read().remove(name)  # raises for an unknown name, before a write would make a missing data folder
        storage.change(lambda ledger: ledger.remove(name))
        storage.sweep()

    def look(self, owner: str, name: str) -> StyleLook:
        """Tell what a style has learned."""
        style, name = self.find(owner, name), check_name(name, what="style")
        photos = StyleStorage.of(self._documents, owner).read().style(name).photos
        return StyleLook(name=name, photos=photos, look=style.look, eagerness=style.eagerness)

    def trainings(self, owner: str) -> list[TrainingInfo]:
        """List the trainings that are under way or ended lately, newest first. Listing takes none up again."""
        storage, now = StyleStorage.of(self._documents, owner), time.time()
        return [
            TrainingInfo(style=job.style, job=name, **dict(self._state(storage, name, job)))
            for name, job in sorted(storage.read().jobs.items(), key=lambda item: -item[1].touched)
            if job.state != "uploading" and now - job.touched < (IDLE_SECONDS if job.pending else KEPT_SECONDS)
        ]

    def list(self, owner: str) -> list[StyleInfo]:
        """List the styles that are ready, by name."""
        styles = StyleStorage.of(self._documents, owner).read().styles
        return [StyleInfo(name=name, photos=styles[name].photos, revision=styles[name].file) for name in sorted(styles)]

    def close(self) -> None:
        """Stop training. An unfinished job waits for the next worker that is asked about it."""
        self._worker.close()

    def _follow(self, storage: StyleStorage, name: str, job: Job) -> Training:
        if job.needs_worker(time.time()):
            self._worker.offer(storage, name)
        return self._state(storage, name, job)

    def _state(self, storage: StyleStorage, name: str, job: Job) -> Training:
        if job.state == "uploading":
            return Training(state="queued", progress=0, message="The training has not been started.")
        if job.pending and (failure := self._worker.unrecorded_failure(storage, name)):
            return Training(state="failed", progress=job.progress, message=failure)
        return Training(state=job.state, progress=job.progress, message=job.message)

    def _read_style(self, key: str, file: str) -> Style:
        return Style(StyleStorage(self._documents, key).style(file))
