"""Going through a whole library in bounded memory, and saying how far it has got."""

from collections.abc import Callable, Iterable, Iterator

from rehue_server.store.contract import Record

Progress = Callable[[str, int, int], None]
"""Is told a stage, how much of it is done, and how much there is."""

_BATCH_RECORDS, _BATCH_BYTES = 512, 16 * 2**20  # round trips and commits against memory


def silent(stage: str, done: int, total: int) -> None:
    """Report no progress."""


def in_batches(records: Iterable[Record], stage: str, total: int, progress: Progress) -> Iterator[list[Record]]:
    """Group records so that a group's files fit in memory."""
    batch, size, done = list[Record](), 0, 0
    for done, record in enumerate(records, 1):
        batch.append(record)
        size += record.info.size
        if len(batch) == _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield batch
            progress(stage, done, max(done, total))
            batch, size = [], 0
    if batch:
        yield batch
    progress(stage, done, done)
