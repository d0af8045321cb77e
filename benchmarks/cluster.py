"""The library in OpenSearch, on real nodes: the same answers as in a folder, and at what cost."""

import csv
import hashlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.distractors import made_up_entries
from benchmarks.harness import Plot, Setup, Table
from benchmarks.load import running
from benchmarks.neighbors import compare
from benchmarks.nodes import Node, running_nodes
from rehue.restore import PREVIEW_SIDE
from rehue.restore.search.conversation import find_objects
from rehue.transport.remote import RemoteService
from rehue_server.retrieval.matcher import answer_match
from rehue_server.store import OpenSearchOptions, Store, open_store
from rehue_server.store.contract import Reference, all_records
from rehue_server.upkeep.migrate import migrate
from rehue_shared.choices import Model
from rehue_shared.codec import Codec
from rehue_shared.images import open_image
from rehue_shared.wire.documents import ReferenceInfo

JAVA_OPTIONS = "-Xms1g -Xmx1g"
GROWTH = 10  # the larger library, in multiples of the real one
BATCH = 1024
SINGLE_ADDS = 40
TIMED_PHOTOS = 60


@dataclass(frozen=True)
class Photo:
    """A photo, the stem of its reference's name, what restoring it asked, and the stem of what was found."""

    path: Path
    truth: str
    bodies: list[bytes]
    found: str | None


def run(setup: Setup) -> list[Table | Plot]:
    """Compare answers on three nodes, measure costs on one, and weigh the other way to index."""
    with (setup.data / "restore/truth.csv").open() as file:
        truth = {row["photo"]: row["reference"] for row in csv.DictReader(file)}
    with open_store(setup.library()) as library, tempfile.TemporaryDirectory(dir=setup.work) as scratch:
        codec, paths = library.index().vocabulary.codec, setup.sample("restore/photos", 30)
        photos = [_search(p, truth[p.stem], codec, lambda body: answer_match(body, library.index())) for p in paths]
        firsts = [(photo.truth, photo.bodies[0]) for photo in photos if photo.bodies]
        return [
            _agreement(library, photos, Path(scratch)),
            *_costs(library, photos),
            compare(library, firsts, references=1000 if setup.full else 200, scratch=Path(scratch)),
        ]


def _search(path: Path, truth: str, codec: Codec, answer: Callable[[bytes], bytes]) -> Photo:
    bodies = []

    def ask(body: bytes) -> bytes:
        bodies.append(body)
        return answer(body)

    matches = find_objects(open_image(path).preview(PREVIEW_SIDE), ask=ask, codec=codec, model=Model.LIGHT).matches
    return Photo(path, truth, bodies, Path(matches[0].reference).stem if matches else None)


def _agreement(library: Store, photos: Sequence[Photo], scratch: Path) -> Table:
    def row(name: str, results: Sequence[Photo]) -> list[str | int | float]:
        same = sum(result.found == photo.found for result, photo in zip(results, photos, strict=True))
        return [name, statistics.fmean(result.found == result.truth for result in results), f"{same} of {len(photos)}"]

    with running_nodes(3, JAVA_OPTIONS) as nodes, ExitStack() as stack:
        options = OpenSearchOptions(",".join(node.url for node in nodes))
        with open_store(scratch, options) as cluster:
            count = migrate(library, cluster).references
        nodes[2].await_cluster(3, "green")
        nodes[0].kill()
        nodes[2].await_cluster(2)
        servers = [stack.enter_context(running(scratch, workers=1, opensearch=options.url)) for _ in range(2)]
        services = cycle([stack.enter_context(closing(RemoteService(server.url))) for server in servers])
        codec = Codec.from_bytes(next(services).codec())
        found = [_search(each.path, each.truth, codec, lambda body: next(services).match(body)) for each in photos]
    return Table(
        "The same answers",
        f"{len(photos)} photos against {count:,} references, migrated to two data nodes with a third for quorum. One "
        "data node is then killed, and the photos' requests go to two rehue servers in turn.",
        ["Store", "top1", "Same result as embedded"],
        [row("Embedded", photos), row("OpenSearch", found)],
    )


@dataclass
class Cost:
    """CPU milliseconds for each of some number of jobs. Wall time on loopback would say little about a network."""

    server: float = 0
    engine: float = 0


@contextmanager
def _measured(node: Node, jobs: int) -> Iterator[Cost]:
    def clocks() -> list[float]:
        return [time.process_time(), sum(psutil.Process(node.process.pid).cpu_times()[:2])]

    cost, before = Cost(), clocks()
    yield cost
    cost.server, cost.engine = (1000 * (b - a) / jobs for a, b in zip(before, clocks(), strict=True))


def _costs(library: Store, photos: Sequence[Photo]) -> list[Table]:
    real = library.references.count()
    invented = _invented(library)
    writing: list[list[str | int | float]] = []
    reading: list[list[str | int | float]] = []
    with running_nodes(1, JAVA_OPTIONS) as [node], open_store(Path(), OpenSearchOptions(node.url)) as cluster:
        for size in (real, GROWTH * real):
            with _measured(node, size - cluster.references.count()) as bulk:
                if size == real:
                    migrate(library, cluster)
                else:
                    while missing := size - cluster.references.count():
                        cluster.put(list(islice(invented, min(missing, BATCH))))
                    cluster.merger.settle(wait=True)
            reading += [[size, *row] for row in _query_costs(node, photos)]
            stored = _stored_bytes(node)
            singles = list(islice(invented, SINGLE_ADDS))
            with _measured(node, SINGLE_ADDS) as single:
                for reference in singles:
                    cluster.put([reference])
            kilobytes = [stored[name] / size / 1000 for name in ("segments", "entries", "names")]
            writing.append([size, bulk.server, bulk.engine, single.engine, *kilobytes])
    return [
        Table(
            "The cost of a reference",
            "One node with a 1 GB heap and no replica. `migrate` loads and verifies the real library; made-up "
            "references without images then bring it to the second size, under the same vocabulary. Times are CPU "
            "milliseconds, with the merging and, at the second size, the making up. Disk is in KB, with the deleted "
            "blocks that the engine has yet to reclaim, and without the image file.",
            [
                "References",
                "Bulk: rehue's CPU",
                "Bulk: engine's CPU",
                "One add: engine's CPU",
                "Postings",
                "Entry",
                "Name",
            ],
            writing,
        ),
        Table(
            "The cost of a photo",
            f"The same node. Means over all the requests of up to {TIMED_PHOTOS} photos, one at a time, after other "
            "photos have warmed the engine and the cache. Times are CPU milliseconds.",
            ["References", "Block cache", "rehue's CPU", "Engine's CPU", "Blocks fetched"],
            reading,
        ),
    ]


def _query_costs(node: Node, photos: Sequence[Photo]) -> Iterator[list[str | int | float]]:
    timed = photos[:: max(2, len(photos) // TIMED_PHOTOS)]
    others = [photo for photo in photos if photo not in timed][::2]
    for cache_mb in (OpenSearchOptions.cache_mb, 0):
        with open_store(Path(), OpenSearchOptions(node.url, cache_mb=cache_mb)) as store:
            for body in [body for photo in (others if cache_mb else others[:1]) for body in photo.bodies]:
                answer_match(body, store.index())
            before = _blocks_read(node)
            with _measured(node, len(timed)) as cost:
                for body in [body for photo in timed for body in photo.bodies]:
                    answer_match(body, store.index())
            blocks = round((_blocks_read(node) - before) / len(timed))
        yield [f"{cache_mb} MB", cost.server, cost.engine, blocks]


def _blocks_read(node: Node) -> int:
    return int(_ask(node, "GET", "rehue-segments/_stats/get")["_all"]["total"]["get"]["total"])


def _stored_bytes(node: Node) -> dict[str, int]:
    _ask(node, "POST", "_flush")
    _ask(node, "POST", "_refresh")
    indices = _ask(node, "GET", "rehue-*/_stats/store")["indices"]
    return {
        name.removeprefix("rehue-"): index["primaries"]["store"]["size_in_bytes"] for name, index in indices.items()
    }


def _ask(node: Node, method: str, path: str) -> Any:
    return httpx.request(method, f"{node.url}/{path}", timeout=1800, trust_env=False).raise_for_status().json()


def _invented(library: Store) -> Iterator[Reference]:
    vocabulary, build = library.index().vocabulary, library.manifests.read().builds[0]
    distractors = [record.id for record in all_records(library.references) if record.info.name.endswith(".avif")]
    donors = list(library.references.entries(build.name, distractors).values())
    empty = ReferenceInfo(name="", sha256=hashlib.sha256().hexdigest(), width=1, height=1, size=0, features=0)
    for number, entry in enumerate(made_up_entries(donors, sys.maxsize, vocabulary, seed=0)):
        yield Reference(empty.model_copy(update={"name": f"made-up/{number}"}), b"", {vocabulary.fingerprint: entry})
