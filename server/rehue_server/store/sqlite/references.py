"""References as rows. A write and its change to the manifest are one transaction."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from rehue_server.retrieval.entry import Entry
from rehue_server.retrieval.postings import Candidate
from rehue_server.store.contract import Documents, PutStatus, Record, Reference, put_status
from rehue_server.store.entries import PackedEntry, pack_entry, unpack_entries
from rehue_server.store.index.manifest import Catalog
from rehue_server.store.sqlite.database import Database
from rehue_shared.wire.documents import ReferenceInfo

_SWEEP_ROWS = 256  # deleted in one transaction: commits against how long other writers wait
_AMONG = "IN (SELECT value FROM json_each(?))"  # a list of any length as one parameter


class SqliteReferences:
    """Implements `contract.References`."""

    def __init__(self, database: Database, documents: Documents) -> None:
        self._database, self._query, self._catalog = database, database.query, Catalog(documents)

    def put(self, references: Sequence[Reference], *, replace: bool) -> list[PutStatus]:
        outcomes: list[PutStatus] = []
        added, removed = list[int](), list[int]()
        with self._database.transaction():
            builds = self._catalog.read().builds_for(references)
            for reference in references:
                held = self._query("SELECT sha256 FROM refs WHERE name = ?", reference.info.name)
                outcomes.append(put_status(held[0][0] if held else None, reference.info.sha256, replace=replace))
                if outcomes[-1] in ("added", "replaced"):
                    removed += self._delete(reference.info.name)
                    added.append(self._insert(reference))
                    for build in builds:
                        self.put_entries(build.name, {added[-1]: reference.entries[build.vocabulary]})
            if added:
                self._catalog.change(lambda manifest: manifest.with_references(added=added, removed=removed))
        return outcomes

    def remove(self, name: str) -> bool:
        with self._database.transaction():
            if removed := self._delete(name):
                self._catalog.change(lambda manifest: manifest.with_references(removed=removed))
        return bool(removed)

    def find(self, name: str) -> Record | None:
        return next(iter(self._records("name = ?", name)), None)

    def page(self, *, after: str, search: str, limit: int) -> list[Record]:
        return self._records("name > ? AND instr(folded, ?) ORDER BY name LIMIT ?", after, search.casefold(), limit)

    def count(self) -> int:
        return int(self._query("SELECT count(*) FROM refs")[0][0])

    def images(self, ids: Sequence[int]) -> dict[int, bytes]:
        return dict(self._query(f"SELECT id, file FROM images WHERE id {_AMONG}", json.dumps(ids)))

    def entries(self, build: str, ids: Sequence[int]) -> dict[int, Entry]:
        sql = f"SELECT id, checksum, swatch, features, words, codes FROM entries WHERE edition = ? AND id {_AMONG}"
        return unpack_entries({row[0]: PackedEntry(*row[1:]) for row in self._query(sql, build, json.dumps(ids))})

    def candidates(self, build: str, ids: Sequence[int]) -> dict[int, Candidate]:
        sql = "SELECT id, name, sha256, features, swatch FROM entries JOIN refs USING (id)"
        rows = self._query(f"{sql} WHERE edition = ? AND id {_AMONG}", build, json.dumps(ids))
        return {row[0]: Candidate(*row[1:]) for row in rows}

    def put_entries(self, build: str, entries: Mapping[int, Entry]) -> None:
        sql = "REPLACE INTO entries SELECT id, ?, ?, ?, ?, ?, ?, ? FROM refs WHERE id = ?"
        with self._database.transaction():
            for id_, entry in entries.items():
                self._query(sql, build, len(entry.words), *pack_entry(entry), id_)

    def sweep(self) -> None:
        stale = f"SELECT rowid FROM entries WHERE edition NOT {_AMONG} LIMIT {_SWEEP_ROWS}"
        while True:
            with self._database.transaction():
                live = json.dumps([build.name for build in self._catalog.read().builds])
                if not self._query(f"DELETE FROM entries WHERE rowid IN ({stale}) RETURNING 1", live):
                    return

    def audit(self) -> list[str]:
        return [f"SQLite: {line}" for (line,) in self._query("PRAGMA integrity_check") if line != "ok"]

    def copy_database(self, path: Path) -> None:
        """Write the whole database, as it stands at one moment, to an empty file. Writers go on meanwhile."""
        self._query("VACUUM INTO ?", str(path))

    def _insert(self, reference: Reference) -> int:
        info = reference.info
        sql = "INSERT INTO refs VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id"
        [(id_,)] = self._query(sql, info.name, info.name.casefold(), info.sha256, info.width, info.height, info.size)
        self._query("INSERT INTO images VALUES (?, ?)", id_, reference.image)
        return int(id_)

    def _delete(self, name: str) -> list[int]:
        return [id_ for (id_,) in self._query("DELETE FROM refs WHERE name = ? RETURNING id", name)]

    def _records(self, condition: str, *parameters: object) -> list[Record]:
        current = self._catalog.read().current
        features = "coalesce((SELECT count FROM entries WHERE entries.id = refs.id AND edition = ?), 0)"
        sql = f"SELECT id, name, sha256, width, height, size, {features} FROM refs WHERE {condition}"
        rows = self._query(sql, current and current.name, *parameters)
        return [
            Record(id_, ReferenceInfo(name=name, sha256=sha256, width=width, height=height, size=size, features=count))
            for id_, name, sha256, width, height, size, count in rows
        ]
