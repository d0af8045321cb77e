"""What is particular to the data folder: its files, and what can happen to them."""

import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rehue_server.service import LocalService
from rehue_server.store import open_folder, open_store
from rehue_server.store import store as store_module
from rehue_server.store.index.segment import SortedPostings
from rehue_shared.errors import NotFoundError, StorageError
from support.stores import contents, expected, fill, indexed, made_up, names, run_sql, tile


def test_opening_recomputes_nothing(folder, monkeypatch):
    references = fill(folder.open(), 140)
    monkeypatch.delattr(SortedPostings, "of_entries")
    assert indexed(folder.open()) == expected(references)


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda path: path.unlink(), id="deleted"),
        pytest.param(lambda path: shutil.rmtree(path.parent), id="folder deleted"),
        pytest.param(lambda path: path.write_bytes(b""), id="emptied"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[:-100]), id="end cut"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[100:]), id="start cut"),
        pytest.param(lambda path: path.write_bytes(b"\xff" * 100 + path.read_bytes()[100:]), id="overwritten"),
    ],
)
def test_a_lost_segment_is_made_again(folder, damage):
    store = folder.open()
    references = fill(store, 150)
    for place in (145, 100, 3):
        store.remove(references.pop(place).info.name)
    folder.close()
    damage(next(folder.folder.glob("index/*.segment")))
    assert indexed(folder.open()) == expected(references)


def test_merging_does_not_pass_damage_on(folder):
    references = fill(folder.open(), 70)
    [path] = folder.folder.glob("index/*.segment")
    data = bytearray(path.read_bytes())
    data[10] ^= 1  # in a code, where no query can notice it
    path.write_bytes(data)
    references += fill(folder.open(), 3 * 70, prefix="later")
    assert indexed(folder.open()) == expected(references)
    assert len(list(folder.folder.glob("index/*"))) == 1


def test_a_library_keeps_its_vocabulary_when_the_shipped_one_changes(folder, monkeypatch):
    fingerprint = folder.open().vocabularies()[0].fingerprint
    monkeypatch.delattr(store_module, "default_vocabulary")
    store = folder.open()
    assert store.put([made_up(store, "a")]) == ["added"]
    assert store.index().vocabulary.fingerprint == fingerprint


def test_nobody_else_can_read_it_even_in_an_open_folder(folder, tmp_path):
    fill(folder.open(), 70)
    assert stat.S_IMODE(folder.folder.stat().st_mode) == 0o700
    tmp_path.chmod(0o755)
    with open_store(tmp_path) as store:
        fill(store, 70)
        modes = {path.name: path.stat().st_mode & 0o077 for path in tmp_path.iterdir()}
    assert {"library.sqlite", "library.sqlite-wal", "index"} <= modes.keys()
    assert not any(modes.values()), modes


def test_what_is_removed_does_not_linger_in_the_file(folder, monkeypatch):
    connect = sqlite3.connect

    def connect_with_sqlites_own_default(*arguments, **options):  # Debian's build has another
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA secure_delete = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_with_sqlites_own_default)
    store = folder.open()
    store.put([made_up(store, "a", "private" * 2000)])
    store.remove("a")
    folder.close()
    assert b"private" not in (folder.folder / "library.sqlite").read_bytes()


def test_many_can_open_a_new_folder_at_once(folder):
    with ThreadPoolExecutor(8) as pool:
        stores = list(pool.map(lambda _: folder.open(), range(8)))
        assert len(set(pool.map(lambda store: store.vocabularies()[0].fingerprint, stores))) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 3"), "format 3, from a newer rehue"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "another program's"),
        (lambda path: (path / "library.sqlite").write_bytes(b"some text " * 100), "damaged"),
        (lambda path: (path / "library.sqlite").write_bytes(b""), "damaged .library.sqlite is empty"),
        (lambda path: (path / "library.sqlite").write_bytes(b"S"), "damaged .library.sqlite has no tables"),
        (lambda path: (path / "library.sqlite").unlink(), "damaged .library.sqlite is gone"),
    ],
)
def test_a_database_that_cannot_be_understood_is_left_alone(folder, change, message):
    fill(folder.open(), 70)
    folder.close()
    change(folder.folder)
    before = contents(folder.folder)
    with pytest.raises(StorageError, match=message):
        folder.open()
    assert contents(folder.folder) == before


def test_reading_makes_no_folder_and_sees_the_library_once_it_is_made(folder):
    with closing(LocalService(open_folder(folder.folder, lazy=True))) as service:
        assert (service.list_references().total, service.list_styles(), service.list_trainings()) == (0, [], [])
        assert service.set_fields({"a": {"sku": "1"}}).missing == ["a"]
        for use in (service.remove_reference, service.remove_style, service.reference_image):
            with pytest.raises(NotFoundError):
                use("a")
        assert service.codec()
        assert not folder.folder.exists()
        service.add_reference("a", tile(0))
        assert service.list_references().total == 1
    assert names(folder.open()) == ["a"]


def test_a_folder_may_have_any_name(tmp_path):
    with open_store(tmp_path / "a?b #100%é") as store:
        fill(store, 1)
    assert [path.parent.name for path in tmp_path.glob("*/library.sqlite")] == ["a?b #100%é"]


def test_a_writer_waits_for_another_process(folder):
    store = folder.open()
    with closing(sqlite3.connect(folder.folder / "library.sqlite")) as other, ThreadPoolExecutor(1) as pool:
        other.execute("BEGIN IMMEDIATE")
        writing = pool.submit(store.documents.put, "a", "b", b"")
        with pytest.raises(TimeoutError):
            writing.result(0.5)
        other.rollback()
    assert writing.result()


def test_a_file_is_no_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="Cannot use the library in"):
        open_store(tmp_path / "file")
