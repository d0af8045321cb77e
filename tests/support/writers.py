"""A client that changes a library over HTTP and remembers what it was promised."""

import random

import httpx

from rehue_shared.errors import NotFoundError
from support.stores import tile
from support.waiting import until


class Writer:
    """Adds, replaces and removes references in a folder of its own, without retrying."""

    def __init__(self, folder, seed):
        self.acknowledged = 0
        self._folder, self._random = folder, random.Random(seed)
        self._possible = {}  # for each name, the files that it may hold now; None stands for no file

    def write(self, client):
        """Make one change. If it fails, it may have been made or not."""
        name = f"{self._folder}/{self._random.randrange(100)}.jpg"
        possible = self._possible.setdefault(name, {None})
        image = None if None not in possible and self._random.random() < 0.6 else tile(self._random.randrange(10_000))
        possible.add(image)
        if image:
            client.put("/v1/references", params={"name": name, "replace": True}, content=image).raise_for_status()
        else:
            client.delete("/v1/references", params={"name": name}).raise_for_status()
        self._possible[name] = {image}
        self.acknowledged += 1

    def write_until_failure(self, url):
        """Return the error that stopped it."""
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            try:
                while True:
                    self.write(client)
            except httpx.HTTPError as error:
                return error

    def verify(self, library):
        """Assert that each name holds what was last acknowledged, or what was in flight."""
        for name, possible in self._possible.items():
            try:
                held = library.image(name)
            except NotFoundError:
                held = None
            assert held in possible, name
            self._possible[name] = {held}


def await_writes(writers, running, count):
    """Wait until the writers, whose futures are `running`, have had that many more writes acknowledged."""
    goal = sum(writer.acknowledged for writer in writers) + count
    until(lambda: sum(writer.acknowledged for writer in writers) >= goal or any(job.done() for job in running))
    assert not [job.result() for job in running if job.done()]
