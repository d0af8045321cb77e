"""References in the cluster, which has no transactions.

A reference exists exactly while the document of its name holds its id. Its file, its entries and its place in the
manifest are written before that document and deleted after it, so a write that stops halfway leaves only parts that
nothing leads to. `sweep` clears those away.
"""

import re
import time
from collections.abc import Iterator, Mapping, Sequence

from rehue_server.retrieval.entry import Entry
from rehue_server.retrieval.postings import Candidate
from rehue_server.store.contract import PutStatus, Record, Reference, put_status
from rehue_server.store.entries import PackedEntry, pack_entry, unpack_entries
from rehue_server.store.index.manifest import KIND, Build, Catalog, Manifest
from rehue_server.store.opensearch.cluster import Cluster, Json, Write, blob
from rehue_server.store.opensearch.documents import ClusterDocuments, contending
from rehue_shared.errors import CodecMismatchError
from rehue_shared.wire.documents import ReferenceInfo

ABANDONED_SECONDS = 3600  # after which a file without a name is no longer taken for an add in progress


class ClusterReferences:
    """Implements `contract.References`."""

    def __init__(self, cluster: Cluster, documents: ClusterDocuments) -> None:
        self._cluster, self._documents, self._catalog = cluster, documents, Catalog(documents)

    def put(self, references: Sequence[Reference], *, replace: bool) -> list[PutStatus]:
        infos = dict(zip(self._prepare(references), (reference.info for reference in references), strict=True))
        outcomes: dict[int, PutStatus] = {}
        for _ in contending():
            outcomes |= self._claim({id_: info for id_, info in infos.items() if id_ not in outcomes}, replace=replace)
            if len(outcomes) == len(infos):
                break
        return [outcomes[id_] for id_ in infos]

    def remove(self, name: str) -> bool:
        for _ in contending():
            held = self._cluster.get("names", [name]).get(name)
            if held is None:
                return False
            if all(self._cluster.swap([(Write("names", name, None), held.version)])):
                self._bury([held.fields["id"]])
                break
        return True

    def find(self, name: str) -> Record | None:
        return next(iter(self._records([held.fields for held in self._cluster.get("names", [name]).values()])), None)

    def page(self, *, after: str, search: str, limit: int) -> list[Record]:
        literal = re.sub(r"[\\*?]", r"\\\g<0>", search.casefold())
        query: Json = {"wildcard": {"folded": f"*{literal}*"}} if search else {"match_all": {}}
        body = {"query": query, "sort": ["key"], "search_after": [after], "size": limit, "track_total_hits": False}
        return self._records([hit["_source"] for hit in self._cluster.search("names", body)["hits"]["hits"]])

    def count(self) -> int:
        return int(self._cluster.search("names", {"size": 0, "track_total_hits": True})["hits"]["total"]["value"])

    def images(self, ids: Sequence[int]) -> dict[int, bytes]:
        found = self._cluster.get("images", [str(id_) for id_ in ids], ["file"])
        return {int(key): blob(image.fields["file"]) for key, image in found.items()}

    def entries(self, build: str, ids: Sequence[int]) -> dict[int, Entry]:
        parts = PackedEntry._fields
        found = self._entries(build, ids, parts)
        return unpack_entries({id_: PackedEntry(*(blob(found[id_][part]) for part in parts)) for id_ in found})

    def candidates(self, build: str, ids: Sequence[int]) -> dict[int, Candidate]:
        found = self._entries(build, ids, ["name", "features", "swatch"])
        named = self._named([fields["name"] for fields in found.values()])
        return {
            id_: Candidate(fields["name"], named[id_]["sha256"], blob(fields["features"]), blob(fields["swatch"]))
            for id_, fields in found.items()
            if id_ in named
        }

    def put_entries(self, build: str, entries: Mapping[int, Entry]) -> None:
        images = self._cluster.get("images", [str(id_) for id_ in entries], ["name"])
        names = {int(key): image.fields["name"] for key, image in images.items()}
        self._cluster.write(_entry_write(build, id_, name, entries[id_]) for id_, name in names.items())

    def sweep(self) -> None:
        builds = {"size": 0, "aggs": {"builds": {"terms": {"field": "edition", "size": 100}}}}
        buckets = self._cluster.search("entries", builds)["aggregations"]["builds"]["buckets"]
        manifest = self._catalog.read()  # after the search, so that a build staged meanwhile counts as in use
        stale = [bucket["key"] for bucket in buckets if not manifest.build(bucket["key"])]
        self._cluster.delete_all("entries", {"terms": {"edition": stale}})
        old = {"range": {"written": {"lte": time.time() - ABANDONED_SECONDS}}}
        for page in self._cluster.scan("images", old, ["name"]):
            named = self._named([fields["name"] for fields in page.values()])
            self._bury([int(key) for key in page if int(key) not in named])

    def audit(self) -> list[str]:
        return []  # OpenSearch verifies its own files, and a shard that fails makes every read of it raise

    def _prepare(self, references: Sequence[Reference]) -> list[int]:
        """Write all but the names, and return the ids."""
        builds = self._catalog.read().builds_for(references)
        ids = self._documents.count_off(KIND, "ids", len(references))
        self._cluster.write(_part_writes(builds, dict(zip(ids, references, strict=True))))

        def enter(manifest: Manifest) -> Manifest:
            if not {build.name for build in manifest.builds} <= {build.name for build in builds}:
                raise CodecMismatchError("A retraining began while this reference was added. Add it again.")
            return manifest.with_references(added=ids)

        try:
            self._catalog.change(enter)
        except CodecMismatchError:
            self._bury(ids)
            raise
        return ids

    def _claim(self, infos: Mapping[int, ReferenceInfo], *, replace: bool) -> dict[int, PutStatus]:
        """Try to give ids their names. Those whose name another server changed meanwhile get no outcome."""
        found = self._cluster.get("names", [info.name for info in infos.values()])
        held = {id_: found[info.name] for id_, info in infos.items() if info.name in found}
        outcomes = {
            id_: put_status(held[id_].fields["sha256"] if id_ in held else None, info.sha256, replace=replace)
            for id_, info in infos.items()
        }
        claims = [id_ for id_ in infos if outcomes[id_] in ("added", "replaced")]
        writes = ((_name_write(id_, infos[id_]), held[id_].version if id_ in held else None) for id_ in claims)
        for id_, version in zip(claims, self._cluster.swap(writes), strict=True):
            if version is None:
                del outcomes[id_]
        displaced = [held[id_].fields["id"] for id_ in outcomes if outcomes[id_] == "replaced"]
        self._bury(displaced + [id_ for id_ in outcomes if outcomes[id_] in ("unchanged", "taken")])
        return outcomes

    def _bury(self, ids: Sequence[int]) -> None:
        if ids:
            builds = self._catalog.change(lambda manifest: manifest.with_references(removed=ids)).builds
            self._cluster.write(Write("entries", f"{build.name}/{id_}", None) for build in builds for id_ in ids)
            self._cluster.write(Write("images", str(id_), None) for id_ in ids)  # last, as `sweep` goes by them

    def _entries(self, build: str, ids: Sequence[int], fields: Sequence[str]) -> dict[int, Json]:
        found = self._cluster.get("entries", [f"{build}/{id_}" for id_ in ids], fields)
        return {int(key.rpartition("/")[2]): entry.fields for key, entry in found.items()}

    def _named(self, names: Sequence[str]) -> dict[int, Json]:
        return {held.fields["id"]: held.fields for held in self._cluster.get("names", names).values()}

    def _records(self, names: Sequence[Json]) -> list[Record]:
        current = self._catalog.read().current if names else None
        entries = self._entries(current.name, [name["id"] for name in names], ["count"]) if current else {}
        counts = {id_: fields["count"] for id_, fields in entries.items()}
        return [Record(name["id"], ReferenceInfo(**name, features=counts.get(name["id"], 0))) for name in names]


def _name_write(id_: int, info: ReferenceInfo) -> Write:
    return Write(
        "names", info.name, {"id": id_, "folded": info.name.casefold(), **info.model_dump(exclude={"features"})}
    )


def _entry_write(build: str, id_: int, name: str, entry: Entry) -> Write:
    parts = pack_entry(entry)._asdict()
    return Write("entries", f"{build}/{id_}", {"edition": build, "name": name, "count": len(entry.words), **parts})


def _part_writes(builds: Sequence[Build], references: Mapping[int, Reference]) -> Iterator[Write]:
    for id_, reference in references.items():
        name = reference.info.name
        yield Write("images", str(id_), {"name": name, "written": int(time.time()), "file": reference.image})
        for build in builds:
            yield _entry_write(build.name, id_, name, reference.entries[build.vocabulary])
