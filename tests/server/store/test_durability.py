"""What a real server has acknowledged survives its death and a full disk. REHUE_TEST_KILLS=50 is the full run."""

import itertools
import os
import random
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from rehue.transport.remote import RemoteService
from rehue_server.library import Library
from rehue_server.store.index.merging import TAIL_REFERENCES
from rehue_server.upkeep.check import check
from rehue_shared.errors import StorageError
from rehue_shared.wire.match import is_match
from support.bodies import match_body, stocked_folder
from support.disks import fill_disk, small_disk
from support.servers import server_process
from support.stores import Place, fill, names, tile
from support.writers import Writer, await_writes

KILLS = int(os.environ.get("REHUE_TEST_KILLS", 3))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")


def assert_sound(store):
    report = check(store)
    assert (report.problems, report.repaired, store.index().size) == ([], [], report.references)


def test_a_killed_server_loses_nothing_acknowledged_and_leaves_nothing_half_there(folder):
    fill(folder.open(), TAIL_REFERENCES - 4)  # so that the first writes already set merging off
    folder.close()
    writers = [Writer(f"writer{number}", seed=number) for number in range(4)]
    for kill in range(KILLS):
        with server_process(folder.folder, "--workers", 1) as server, ThreadPoolExecutor(len(writers)) as pool:
            running = [pool.submit(writer.write_until_failure, server.url) for writer in writers]
            try:
                await_writes(writers, running, random.Random(kill).randint(8, 40))
            finally:
                server.process.kill()
        assert all(isinstance(job.result(), httpx.TransportError) for job in running)
        store = folder.open()
        for writer in writers:
            writer.verify(Library(store))
        assert_sound(store)
        folder.close()


def test_a_server_and_an_embedded_command_share_a_folder(folder):
    library = Library(folder.open())
    with server_process(folder.folder) as server, closing(RemoteService(server.url)) as service:
        adders = itertools.cycle([library.add, service.add_reference])
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda add, number: add(f"{number}.jpg", tile(number)), adders, range(70)))
        assert service.list_references().total == 70
    assert_sound(folder.open())


def fill_the_disk(data, server, make_room):
    """Add until refused, see that reading still works, and add again once there is room."""
    with closing(RemoteService(server.url)) as service:
        added = []
        with pytest.raises(StorageError, match="free space"):  # noqa: PT012
            for number in range(200):
                added.append(service.add_reference(f"{number}.jpg", tile(number)).name)  # noqa: PERF401
        assert added
        assert is_match(service.match(match_body()))
        make_room()
        added.append(service.add_reference("later.jpg", tile(999)).name)
    server.process.kill()
    with closing(Place(data)) as place:
        assert names(place.open()) == sorted([*added, "astronaut.jpg", "coffee.jpg"])
        assert_sound(place.open())


@linux_only
def test_a_limit_on_file_size_loses_nothing(tmp_path):
    with server_process(stocked_folder(tmp_path), "--workers", 1) as server:

        def limit(size):
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        limit(500_000)
        fill_the_disk(tmp_path, server, make_room=lambda: limit(resource.RLIM_INFINITY))


@linux_only
def test_a_full_disk_loses_nothing(tmp_path):
    with small_disk(tmp_path), server_process(stocked_folder(tmp_path / "data"), "--workers", 1) as server:
        fill_the_disk(tmp_path / "data", server, make_room=fill_disk(tmp_path, leaving=500_000).unlink)
