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
from rehue_server.store.index.manifest import KIND, Build, Manifest, ManifestStore
from rehue_server.store.listing import fold, sort_key
from rehue_server.store.opensearch.cluster import Cluster, Json, Write, blob
from rehue_server.store.opensearch.documents import ClusterDocuments, retry_conflicts
from rehue_server.store.opensearch.names import fields_of, name_write, upgrade_names
from rehue_shared.errors import CodecMismatchError
from rehue_shared.fields import Fields, fields_json
from rehue_shared.wire.documents import Order, ReferenceInfo

ABANDONED_SECONDS = 3600  # after which a file without a name is no longer taken for an add in progress


class ClusterReferences:
    """Implements `contract.References`."""

    def __init__(self, cluster: Cluster, documents: ClusterDocuments) -> None:
        self._cluster, self._documents, self._manifests = cluster, documents, ManifestStore(documents)

    def put(self, references: Sequence[Reference], *, replace: bool, mend: bool = False) -> list[PutStatus]:
        outcomes: dict[str, PutStatus] = {}
        for _ in retry_conflicts():
            waiting = [reference for reference in references if reference.info.name not in outcomes]
            infos = dict(zip(self._prepare(waiting), (reference.info for reference in waiting), strict=True))
            outcomes |= self._claim(infos, replace=replace, mend=mend)
            if len(outcomes) == len(references):
                break
        return [outcomes[reference.info.name] for reference in references]

    def remove(self, name: str) -> bool:
        held = self._cluster.get("names", [name]).get(name)
        if held is None:
            return False
        id_ = held.fields["id"]
        for _ in retry_conflicts():
            if all(self._cluster.swap([(Write("names", name, None), held.version)])):
                self._discard([id_])
                break
            held = self._cluster.get("names", [name]).get(name)
            if held is None or held.fields["id"] != id_:  # by this write or another; `sweep` makes sure of its parts
                break
        return True

    def find(self, name: str) -> Record | None:
        return next(iter(self._records([held.fields for held in self._cluster.get("names", [name]).values()])), None)

    def page(self, *, after: str, search: str, limit: int, order: Order = "name") -> list[Record]:
        literal = re.sub(r"[\\*?]", r"\\\g<0>", fold(search))
        query: Json = {"wildcard": {"folded": f"*{literal}*"}} if search else {"match_all": {}}
        key, start = ("sort_key", sort_key(after)) if order == "natural" else ("key", after)
        body = {"query": query, "sort": [key], "search_after": [start], "size": limit, "track_total_hits": False}
        return self._records([hit["_source"] for hit in self._cluster.search("names", body)["hits"]["hits"]])

    def fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        return {name: fields_of(held.fields) for name, held in self._cluster.get("names", names, ["fields"]).items()}

    def put_fields(self, rows: Mapping[str, Fields]) -> dict[str, bool]:
        changed: dict[str, bool] = {}
        waiting = list(rows)
        for _ in retry_conflicts():
            found = self._cluster.get("names", waiting)
            stale = [name for name in found if fields_json(fields_of(found[name].fields)) != fields_json(rows[name])]
            versions = self._cluster.swap((name_write(found[n].fields, rows[n]), found[n].version) for n in stale)
            changed = dict.fromkeys(found, False) | changed | dict.fromkeys(stale, True)
            if not (waiting := [name for name, version in zip(stale, versions, strict=True) if version is None]):
                break
        return changed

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
            id_: Candidate(
                entry["name"],
                named[id_]["sha256"],
                blob(entry["features"]),
                blob(entry["swatch"]),
                bool(fields_of(named[id_])),
            )
            for id_, entry in found.items()
            if id_ in named
        }

    def put_entries(self, build: str, entries: Mapping[int, Entry]) -> None:
        current = self._manifests.current_name()
        known = self._entries(current, list(entries), ["name"]) if current else {}
        names = {id_: entry["name"] for id_, entry in known.items()}
        names |= self._image_names([id_ for id_ in entries if id_ not in names])
        self._cluster.write(_entry_write(build, id_, name, entries[id_]) for id_, name in names.items())

    def builds(self) -> set[str]:
        body = {"size": 0, "aggs": {"builds": {"terms": {"field": "edition", "size": 100}}}}
        return {bucket["key"] for bucket in self._cluster.search("entries", body)["aggregations"]["builds"]["buckets"]}

    def sweep(self) -> None:
        builds = self.builds()
        manifest = self._manifests.read()  # after the search, so that a build staged meanwhile counts as in use
        self._cluster.delete_all("entries", {"terms": {"edition": [b for b in builds if not manifest.build(b)]}})
        old = {"range": {"written": {"lte": time.time() - ABANDONED_SECONDS}}}
        ids = {int(key) for page in self._cluster.scan("images", old) for key in page}
        for page in self._cluster.scan("names", {"match_all": {}}, ["id"]):
            ids.difference_update(name["id"] for name in page.values())
        names = self._image_names(sorted(ids))
        self._discard(list(names.keys() - self._named(list(names.values())).keys()))
        upgrade_names(self._cluster)  # those that a server of format 1 has written since the upgrade

    def audit(self) -> list[str]:
        return []  # OpenSearch verifies its own files, and a shard that fails makes every read of it raise

    def _prepare(self, references: Sequence[Reference]) -> list[int]:
        """Write all but the names, and return the ids."""
        builds = self._manifests.read().builds_for(references)
        ids = self._documents.allocate_ids(KIND, "ids", len(references))
        self._cluster.write(_part_writes(builds, dict(zip(ids, references, strict=True))))

        def enter(manifest: Manifest) -> Manifest:
            if not {build.name for build in manifest.builds} <= {build.name for build in builds}:
                raise CodecMismatchError("A retraining began while this reference was added. Add it again.")
            return manifest.with_references(added=ids)

        try:
            self._manifests.change(enter)
        except CodecMismatchError:
            self._discard(ids)
            raise
        return ids

    def _claim(self, infos: Mapping[int, ReferenceInfo], *, replace: bool, mend: bool) -> dict[str, PutStatus]:
        """Try to give ids their names. A name that another server changed meanwhile gets no outcome.

        An id gets one try: had it held its name for a moment, whoever took the name from it would discard its parts.
        """
        found = self._cluster.get("names", [info.name for info in infos.values()])
        outcomes, writes = dict[str, PutStatus](), dict[int, tuple[Write, str | None]]()
        for id_, info in infos.items():
            held = found.get(info.name)
            old = held.fields if held else {}
            outcomes[info.name] = put_status(old.get("sha256"), info.sha256, replace=replace, mend=mend)
            if outcomes[info.name] in ("added", "replaced"):
                document = {"id": id_, **info.model_dump(exclude={"features"})}
                writes[id_] = name_write(document, fields_of(old)), held.version if held else None
        versions = dict(zip(writes, self._cluster.swap(writes.values()), strict=True))
        holders = self._named([infos[id_].name for id_ in writes if not versions[id_]])
        won = {id_: infos[id_].name for id_ in writes if versions[id_] or id_ in holders}
        displaced = [found[name].fields["id"] for name in won.values() if name in found]
        self._discard([*displaced, *(id_ for id_ in infos if id_ not in won)])
        lost = {infos[id_].name for id_ in writes if id_ not in won}
        return {name: outcome for name, outcome in outcomes.items() if name not in lost}

    def _discard(self, ids: Sequence[int]) -> None:
        if ids:
            builds = self._manifests.change(lambda manifest: manifest.with_references(removed=ids)).builds
            self._cluster.write(Write("entries", f"{build.name}/{id_}", None) for build in builds for id_ in ids)
            self._cluster.write(Write("images", str(id_), None) for id_ in ids)  # last, as `sweep` goes by them

    def _entries(self, build: str, ids: Sequence[int], fields: Sequence[str]) -> dict[int, Json]:
        found = self._cluster.get("entries", [f"{build}/{id_}" for id_ in ids], fields)
        return {int(key.rpartition("/")[2]): entry.fields for key, entry in found.items()}

    def _named(self, names: Sequence[str]) -> dict[int, Json]:
        return {held.fields["id"]: held.fields for held in self._cluster.get("names", names).values()}

    def _image_names(self, ids: Sequence[int]) -> dict[int, str]:
        """Costly, and so asked one at a time: OpenSearch reads a whole document to return a part of it."""
        found = (self._cluster.get("images", [str(id_)], ["name"]) for id_ in ids)
        return {int(key): image.fields["name"] for each in found for key, image in each.items()}

    def _records(self, names: Sequence[Json]) -> list[Record]:
        current = self._manifests.current_name() if names else None
        entries = self._entries(current, [name["id"] for name in names], ["count"]) if current else {}
        counts = {id_: fields["count"] for id_, fields in entries.items()}
        return [
            Record(
                name["id"],
                ReferenceInfo.model_validate(name | {"features": counts.get(name["id"], 0), "fields": fields_of(name)}),
            )
            for name in names
        ]


def _entry_write(build: str, id_: int, name: str, entry: Entry) -> Write:
    parts = pack_entry(entry)._asdict()
    return Write("entries", f"{build}/{id_}", {"edition": build, "name": name, "count": len(entry.words), **parts})


def _part_writes(builds: Sequence[Build], references: Mapping[int, Reference]) -> Iterator[Write]:
    for id_, reference in references.items():
        name = reference.info.name
        yield Write("images", str(id_), {"name": name, "written": int(time.time()), "file": reference.image})
        for build in builds:
            yield _entry_write(build.name, id_, name, reference.entries[build.vocabulary])
