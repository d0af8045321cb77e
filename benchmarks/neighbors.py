"""The choice for the cluster: posting blocks by word, or a k-NN graph of all descriptors.

The graph is faiss's HNSW, the default engine of OpenSearch's k-NN plugin, with its usual settings. It runs
in this process, so its costs are a floor: a cluster adds a document for each descriptor, and rebuilds graphs as it
merges. Both ways get the same references and the same first request of each photo.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from benchmarks.harness import Table
from rehue_server.retrieval.entry import index_features, read_features
from rehue_server.retrieval.findings import QUICK
from rehue_server.retrieval.keypoints import Keypoints
from rehue_server.retrieval.voting import shortlist
from rehue_server.store import Store, open_store
from rehue_server.store.contract import Record, Reference, all_records
from rehue_shared.arrays import Integers
from rehue_shared.wire.match import MatchRequest

LINKS, BREADTH = 16, 100  # the plugin's m, and its ef_construction and ef_search
NEIGHBORS = 8
SHORTLIST = 6

Shortlister = Callable[[MatchRequest], Integers]


def compare(library: Store, asked: Sequence[tuple[str, bytes]], *, references: int, scratch: Path) -> Table:
    """`asked` has, for each photo, its reference's name without the suffix, and the body of its first request."""
    faiss.omp_set_num_threads(1)
    wanted = {name for name, _ in asked}
    records = sorted(all_records(library.references), key=lambda record: Path(record.info.name).stem not in wanted)
    records, vocabulary = records[:references], library.index().vocabulary
    requests = [(name, MatchRequest.from_bytes(body, vocabulary.codec)) for name, body in asked]
    rows: list[list[str | int | float]] = []
    with open_store(scratch / "blocks") as blocks:
        builders: dict[str, Callable[[], tuple[Shortlister, int]]] = {
            "Posting blocks": partial(_blocks, library, records, blocks, scratch / "blocks"),
            "k-NN graph": partial(_graph, library, records),
        }
        for way, build in builders.items():
            start = time.process_time()
            find, size = build()
            built = time.process_time()
            hits = [name in {Path(records[at].info.name).stem for at in find(request)} for name, request in requests]
            searching = (time.process_time() - built) / len(requests)
            adding = (built - start) / len(records)
            rows.append([way, 1000 * adding, size / 1000 / len(records), 1000 * searching, f"{np.mean(hits):.1%}"])
    return Table(
        "Posting blocks or k-NN",
        f"{len(records):,} references and the first request of {len(requests)} photos, in one process, by CPU time. "
        f"The graph is faiss's HNSW with m = {LINKS} and ef = {BREADTH}; its neighbors vote by distance. "
        "The blocks' figures include their commits to disk, and their votes include the check of geometry.",
        [
            "",
            "Indexing, ms a reference",
            "Index, KB a reference",
            "Shortlisting, ms",
            f"Right one in the first {SHORTLIST}",
        ],
        rows,
    )


def _blocks(library: Store, records: Sequence[Record], store: Store, folder: Path) -> tuple[Shortlister, int]:
    vocabulary, build = library.index().vocabulary, library.manifests.read().builds[0]
    store.adopt(vocabulary)
    entries = library.references.entries(build.name, [record.id for record in records])
    made = (index_features(read_features(entries[r.id].features), swatch=b"", vocabulary=vocabulary) for r in records)
    store.put([Reference(r.info, b"", {vocabulary.fingerprint: e}) for r, e in zip(records, made, strict=True)])
    store.merger.settle(wait=True)

    def find(request: MatchRequest) -> Integers:
        photo = Keypoints.of(request.points, request.sizes, request.angles, request.aspect)
        return shortlist(photo, request.coefficients, store.index(), QUICK.effort)[0][:SHORTLIST] - 1  # ids start at 1

    return find, sum(path.stat().st_size for path in folder.glob("index/*"))


def _graph(library: Store, records: Sequence[Record]) -> tuple[Shortlister, int]:
    entries = library.references.entries(library.manifests.read().builds[0].name, [record.id for record in records])
    descriptors = [read_features(entries[record.id].features).coefficients for record in records]
    owners = np.repeat(np.arange(len(records)), [len(each) for each in descriptors])
    graph = faiss.IndexHNSWFlat(descriptors[0].shape[1], LINKS)
    graph.hnsw.efConstruction = graph.hnsw.efSearch = BREADTH
    graph.add(np.concatenate(descriptors))

    def find(request: MatchRequest) -> Integers:
        distances, neighbors = graph.search(request.coefficients, NEIGHBORS)
        margins = distances[:, -1:] - distances  # how much nearer than chance, which the farthest stands for
        return np.argsort(-np.bincount(owners[neighbors].ravel(), margins.ravel()))[:SHORTLIST]

    return find, len(faiss.serialize_index(graph))
