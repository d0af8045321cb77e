import itertools
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rehue_server.library import Library
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from rehue_server.upkeep.backup import backup
from rehue_shared.errors import UnavailableError, UsageError
from support.stores import expected, fill, found, indexed, made_up, names, run_sql, stock
from support.waiting import until


def test_the_copy_serves(place, tmp_path):
    store = stock(place.open(), "coffee")
    fill(store, 70)
    secret = Tokens(store.documents).add("ann")
    store.references.put_fields({"coffee": {"sku": "007"}})
    report = backup(store, tmp_path / "backups/monday")
    assert (report.references, report.problems) == (71, [])
    assert [path.name for path in (tmp_path / "backups").iterdir()] == ["monday"]
    with open_store(tmp_path / "backups/monday") as copy:
        assert (found(copy, "coffee"), Tokens(copy.documents).identify(secret).name) == ("coffee", "ann")
        assert copy.references.find("coffee").info.fields == {"sku": "007"}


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
            count = backup(store, tmp_path / "copy", await_a_later_write).references
        finally:
            done.set()
    writing.result()
    with open_store(tmp_path / "copy") as copy:
        assert indexed(copy) == expected(references[:count])
    assert 140 <= count < len(names(store))


def test_nothing_is_overwritten(folder):
    with pytest.raises(UsageError, match="already exists"):
        backup(folder.open(), folder.folder)


def test_the_copy_uses_no_id_again(folder, tmp_path):
    store = folder.open()
    references = fill(store, 3)
    store.remove(references.pop().info.name)
    backup(store, tmp_path / "copy")
    with open_store(tmp_path / "copy") as copy:
        references += fill(copy, 1, prefix="later")
        assert indexed(copy) == expected(references)


@pytest.mark.parametrize("sql", ["UPDATE images SET file = x'00' WHERE id = 2", "DELETE FROM images WHERE id = 2"])
def test_a_damaged_image_is_named_and_the_rest_is_saved(folder, tmp_path, sql):
    references = fill(folder.open(), 3)
    run_sql(folder.folder, sql)
    [problem] = backup(folder.open(), tmp_path / "copy").problems
    with open_store(tmp_path / "copy") as copy:
        assert ("n0001" in problem, Library(copy).image("n0002")) == (True, references[2].image)


def test_damaged_fields_are_named_and_the_rest_is_saved(folder, tmp_path):
    store = folder.open()
    fill(store, 3)
    store.references.put_fields({"n0001": {"sku": "007"}, "n0002": {"sku": "008"}})
    run_sql(folder.folder, "UPDATE refs SET fields = substr(fields, 2) WHERE name = 'n0001'")
    report = backup(store, tmp_path / "copy")
    assert (report.references, report.problems[0][:31]) == (3, "'n0001': its fields are damaged")
    with open_store(tmp_path / "copy") as copy:
        assert [info.fields for info in Library(copy).page().references] == [{}, {}, {"sku": "008"}]


@pytest.mark.parametrize(("what", "problem"), [("image", "'large': its file"), ("tokens", "tokens are damaged")])
def test_a_page_that_sqlite_cannot_read_costs_only_its_row(folder, tmp_path, what, problem):
    store = folder.open()
    references = fill(store, 3)
    if what == "image":
        store.put([made_up(store, "large", "")])
        run_sql(folder.folder, f"UPDATE images SET file = CAST('{'z' * 20_000}' AS BLOB) WHERE id = 4")
    else:
        store.documents.put("access", "tokens", b"z" * 20_000)
    folder.close()
    data = bytearray((folder.folder / "library.sqlite").read_bytes())
    page = data.index(b"z" * 4092) - 4
    data[page : page + 4] = b"\xff" * 4  # the number of the value's next page
    (folder.folder / "library.sqlite").write_bytes(data)
    [found] = backup(folder.open(), tmp_path / "copy").problems
    with open_store(tmp_path / "copy") as copy:
        assert (problem in found, Library(copy).image("n0002")) == (True, references[2].image)
        assert Tokens(copy.documents).required() == (what == "tokens")


@pytest.mark.parametrize("table", ["refs", "documents"])
def test_a_damaged_index_of_names_costs_nothing(folder, tmp_path, table):
    references = fill(folder.open(), 3)
    folder.close()
    path = folder.folder / "library.sqlite"
    with closing(sqlite3.connect(path)) as database:
        [(page,)] = database.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", [f"sqlite_autoindex_{table}_1"]
        )
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    assert backup(folder.open(), tmp_path / "copy").problems == []
    with open_store(tmp_path / "copy") as copy:
        assert indexed(copy) == expected(references)


def test_a_damaged_manifest_holds_up_neither_backup_nor_export(place, tmp_path):
    references = fill(place.open(), 70)
    place.open().documents.put("library", "manifest", b"{damaged")
    store = place.open()
    assert [Library(store).image(name) for name in names(store)] == [each.image for each in references]
    assert backup(store, tmp_path / "copy").problems == []
    with open_store(tmp_path / "copy") as copy:
        assert indexed(copy) == expected(references)


@pytest.mark.parametrize("exists", [False, True])
def test_a_killed_backup_does_not_block_the_next(folder, tmp_path, exists):
    fill(folder.open(), 3)
    target = tmp_path / "backups/monday"
    (target if exists else target.parent).mkdir(parents=True)
    script = (
        "import os, pathlib, sys; from rehue_server.store import open_store;"
        "from rehue_server.upkeep.backup import backup;"
        "source, target = map(pathlib.Path, sys.argv[1:]); backup(open_store(source), target, lambda *_: os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, folder.folder, target]).returncode == 9
    assert backup(folder.open(), target).references == 3
    assert [path.name for path in target.parent.rglob("*")] == ["monday", "library.sqlite"]


def test_two_backups_to_one_path_do_not_mix(folder, tmp_path):
    store = folder.open()
    fill(store, 3)

    def another(*_):
        with pytest.raises(UnavailableError, match="Another backup"):
            backup(store, tmp_path / "copy")

    assert backup(store, tmp_path / "copy", another).references == 3
