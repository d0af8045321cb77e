"""Two real servers on one cluster, and what they do when its nodes die."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest

import rehue
from rehue.transport.remote import RemoteService
from rehue_server.library import Library
from rehue_server.store.index.merging import TAIL_REFERENCES
from rehue_server.upkeep.check import check
from rehue_shared.limits import MIN_STYLE_PHOTOS
from rehue_shared.wire.match import is_match
from support.bodies import match_body
from support.pictures import dull, picture, saved, shot
from support.servers import running_server
from support.stores import fill, stock
from support.waiting import until
from support.writers import Writer, await_writes

pytestmark = pytest.mark.cluster


@pytest.fixture
def urls(cluster):
    env = {"REHUE_OPENSEARCH_URL": cluster.options.url, "REHUE_OPENSEARCH_PREFIX": cluster.options.prefix}
    with ExitStack() as stack:
        yield [stack.enter_context(running_server(cluster.folder, "--workers", 1, env=env)) for _ in range(2)]


def match(client):
    """Return whether the server found the photo, or None if it was unavailable."""
    reply = client.post("/v1/match", content=match_body("coffee"))
    return None if reply.status_code == 503 else is_match(reply.raise_for_status().content)


def load(writer, url, done):
    """Match and write in turn. The only failure allowed is a 503."""
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        while not done.is_set():
            assert match(client) is not False
            try:
                writer.write(client)
            except httpx.HTTPStatusError as error:
                if error.response.status_code != 503:
                    raise


def test_what_one_server_is_given_the_other_finds(urls):
    with closing(RemoteService(urls[0])) as one, rehue.Client(urls[1]) as other:
        for name in ("astronaut", "coffee"):
            one.add_reference(name, saved(picture(name)))
            assert other.restore(shot(name)).reference == name
        one.remove_reference("coffee")
        assert other.restore(shot("coffee")).status == "no_match"


def test_a_style_trained_through_one_server_is_used_through_the_other(urls):
    with rehue.Client(urls[0]) as one, rehue.Client(urls[1]) as other:
        one.styles.train("warm", [picture("coffee")[:, 20 * index :] for index in range(MIN_STYLE_PHOTOS)])
        assert [style.name for style in other.styles.list()] == ["warm"]
        assert other.enhance(dull("cat"), style="warm").status == "enhanced"


def test_killing_a_data_node_under_load_loses_nothing_acknowledged(nodes, cluster, urls):
    if len(nodes) < 3:
        pytest.skip("needs NODES=3")
    store = stock(cluster.open(), "coffee")
    fill(store, TAIL_REFERENCES - 20)
    writers = [Writer(f"writer{number}", seed=number) for number in range(4)]
    for node in nodes[:2]:  # each in turn, so that one of them holds the primaries
        nodes[2].await_cluster(3, "green")
        done = threading.Event()
        with ThreadPoolExecutor(len(writers)) as pool:
            running = [pool.submit(load, writer, urls[number % 2], done) for number, writer in enumerate(writers)]
            try:
                await_writes(writers, running, 20)
                node.kill()
                await_writes(writers, running, 20)
            finally:
                done.set()
        for job in running:
            job.result()
        for writer in writers:
            writer.verify(Library(store))
        assert check(store).problems == []
        node.start()
    nodes[2].await_cluster(3)


def test_a_cluster_without_its_data_gives_503_and_then_recovers(nodes, cluster, urls):
    if not nodes:
        pytest.skip("needs nodes of its own")
    stock(cluster.open(), "coffee")
    with httpx.Client(base_url=urls[0], timeout=120, trust_env=False) as client:
        assert match(client) is True
        for node in nodes[:2]:
            node.kill()
        try:
            assert match(client) is None
        finally:
            for node in nodes[:2]:
                node.start()
            nodes[0].await_cluster(len(nodes))
        until(lambda: match(client) is not None)  # the cluster's health can be that of before the kill
        assert match(client) is True
