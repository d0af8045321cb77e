"""A data folder that is full or read-only still answers, and can be saved."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

import rehue
from rehue_server.library import Library
from rehue_server.store import open_store
from rehue_server.upkeep.backup import backup
from rehue_server.upkeep.check import check
from rehue_shared.errors import StorageError
from support.disks import fill_disk, make_read_only, small_disk
from support.pictures import dull
from support.stores import Place, found, names, stock, tile

RELEASED = Path(__file__).parents[1] / "released/folder"


@pytest.mark.parametrize("block", [fill_disk, make_read_only])
@pytest.mark.parametrize("state", ["format 1", "closed", "log alone"])
def test_it_is_matched_against_exported_and_backed_up(tmp_path, state, block):
    source = shutil.copytree(RELEASED, tmp_path / "source")
    with small_disk(tmp_path / "disk") as disk, closing(Place(source)) as place:
        if state != "format 1":
            stock(place.open(), "cat")
        if state == "closed":
            place.close()
        shutil.copytree(source, disk / "data", ignore=shutil.ignore_patterns("*-shm"))
        block(disk)
        with open_store(disk / "data") as store:
            library, everything = Library(store), names(place.open())
            assert (names(store), found(store, "astronaut")) == (everything, "people/astronaut.jpg")
            assert [info.name for info in library.page(search="cafe's", order="natural").references] == everything[
                1::-1
            ]
            assert all(library.image(name) for name in everything)
            with pytest.raises(StorageError, match="free space and the permissions"):
                library.add("new.jpg", tile(0))
            assert (check(store).references, check(store).problems) == (len(everything), [])
            assert backup(store, tmp_path / "copy").problems == []
    with open_store(tmp_path / "copy") as copy:
        assert (names(copy), found(copy, "astronaut")) == (everything, "people/astronaut.jpg")


def test_damage_that_cannot_be_repaired_in_place_is_a_problem_and_a_backup_mends_it(tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        shutil.copytree(RELEASED, disk / "data", ignore=shutil.ignore_patterns("*.segment"))
        make_read_only(disk)
        with open_store(disk / "data") as store:
            assert "index is damaged" in check(store).problems[0]
            assert backup(store, tmp_path / "copy").problems == []


def test_it_takes_writes_again_once_there_is_room(tmp_path):
    with small_disk(tmp_path), closing(Place(shutil.copytree(RELEASED, tmp_path / "data"))) as place:
        ballast = fill_disk(tmp_path)
        store = place.open()
        ballast.unlink()
        Library(place.open()).add("by another.jpg", tile(0))
        assert "by another.jpg" in names(store)
        assert Library(store).add("by itself.jpg", tile(1)).status == "added"


def test_enhance_needs_no_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with rehue.Client(data=tmp_path / "file/data") as client:
        assert client.enhance(dull("cat")).status == "enhanced"
