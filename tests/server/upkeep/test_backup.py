import itertools
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rehue_server.store import open_store
from rehue_server.upkeep.backup import backup
from rehue_shared.errors import StorageError, UsageError
from support.stores import expected, fill, found, indexed, made_up, names, stock
from support.waiting import until


def test_the_copy_serves(place, tmp_path):
    store = stock(place.open(), "coffee")
    fill(store, 70)
    store.documents.put("access", "tokens", b"hashes")
    assert backup(store, tmp_path / "backups/monday") == 71
    assert [path.name for path in (tmp_path / "backups").iterdir()] == ["monday"]
    with open_store(tmp_path / "backups/monday") as copy:
        assert (found(copy, "coffee"), copy.documents.get("access", "tokens").value) == ("coffee", b"hashes")


def test_a_live_library_is_copied_as_it_stood_at_one_moment(folder, tmp_path):
    store, writer, done = folder.open(), folder.open(), threading.Event()
    references = fill(store, 140)

    def write():
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count(140)):
            references.append(made_up(writer, f"n{number:04}"))
            writer.put(references[-1:])

    def await_a_later_write(*_):
        later = len(references) + 1
        until(lambda: len(references) >= later or writing.done())

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            count = backup(store, tmp_path / "copy", await_a_later_write)
        finally:
            done.set()
    writing.result()
    with open_store(tmp_path / "copy") as copy:
        assert indexed(copy) == expected(references[:count])
    assert 140 <= count < len(names(store))


def test_nothing_is_overwritten(folder):
    with pytest.raises(UsageError, match="already exists"):
        backup(folder.open(), folder.folder)


def test_a_damaged_library_leaves_no_backup(folder, tmp_path):
    fill(folder.open(), 3)
    with closing(sqlite3.connect(folder.folder / "library.sqlite")) as connection, connection:
        connection.execute("UPDATE images SET file = x'00' WHERE id = 2")
    (tmp_path / "empty").mkdir()
    with pytest.raises(StorageError, match="n0001"):
        backup(folder.open(), tmp_path / "empty")
    assert list((tmp_path / "empty").iterdir()) == []
