"""References as rows. A write and its change to the manifest are one transaction."""

import json
from collections.abc import Mapping, Sequence

from rehue_server.retrieval.entry import Entry
from rehue_server.retrieval.postings import Candidate
from rehue_server.store.contract import Documents, PutStatus, Record, Reference, put_status
from rehue_server.store.entries import PackedEntry, pack_entry, unpack_entries
from rehue_server.store.index.manifest import ManifestStore
from rehue_server.store.listing import fold, search_text, sort_key
from rehue_server.store.sqlite.database import Database
from rehue_server.store.sqlite.errors import DamagedDatabaseError
from rehue_shared.fields import Fields, fields_json
from rehue_shared.wire.documents import Order, ReferenceInfo

_SWEEP_ROWS = 256  # deleted in one transaction: commits against how long other writers wait
_AMONG = "IN (SELECT value FROM json_each(?))"  # a list of any length as one parameter


class SqliteReferences:
    """Implements `contract.References`."""

    def __init__(self, database: Database, documents: Documents) -> None:
        self.database, self._query, self._manifests = database, database.query, ManifestStore(documents)

    def put(self, references: Sequence[Reference], *, replace: bool, mend: bool = False) -> list[PutStatus]:
        outcomes: list[PutStatus] = []
        added, removed = list[int](), list[int]()
        with self.database.transaction():
            builds = self._manifests.read().builds_for(references)
            for reference in references:
                name = reference.info.name
                [(held, fields)] = self._query("SELECT sha256, fields FROM refs WHERE name = ?", name) or [(None, "{}")]
                outcomes.append(put_status(held, reference.info.sha256, replace=replace, mend=mend))
                if outcomes[-1] in ("added", "replaced"):
                    removed += self._delete(name)
                    added.append(self._insert(reference, _parsed(fields)))
                    for build in builds:
                        self.put_entries(build.name, {added[-1]: reference.entries[build.vocabulary]})
            if added:
                self._manifests.change(lambda manifest: manifest.with_references(added=added, removed=removed))
        return outcomes

    def remove(self, name: str) -> bool:
        with self.database.transaction():
            if removed := self._delete(name):
                self._manifests.change(lambda manifest: manifest.with_references(removed=removed))
        return bool(removed)

    def find(self, name: str) -> Record | None:
        return next(iter(self._records("name = ?", name)), None)

    def page(self, *, after: str, search: str, limit: int, order: Order = "name") -> list[Record]:
        column, start = ("sort_key", sort_key(after)) if order == "natural" else ("name", after)
        condition = f"{column} > ? AND instr(search_text, ?) ORDER BY {column} LIMIT ?"
        return self._records(condition, start, fold(search), limit)

    def fields(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        return {name: _parsed(fields) for name, fields in self._stored_fields(names).items()}

    def put_fields(self, rows: Mapping[str, Fields]) -> dict[str, bool]:
        sql = "UPDATE refs SET fields = ?, search_text = ? WHERE name = ?"
        changed = {name: held != fields_json(rows[name]) for name, held in self._stored_fields(list(rows)).items()}
        if names := [name for name in changed if changed[name]]:
            with self.database.transaction():
                for name in names:
                    self._query(sql, fields_json(rows[name]), search_text(name, rows[name]), name)
        return changed

    def count(self) -> int:
        return int(self._query("SELECT count(*) FROM refs")[0][0])

    def images(self, ids: Sequence[int]) -> dict[int, bytes]:
        return dict(self._query(f"SELECT id, file FROM images WHERE id {_AMONG}", json.dumps(ids)))

    def entries(self, build: str, ids: Sequence[int]) -> dict[int, Entry]:
        sql = f"SELECT id, checksum, swatch, features, words, codes FROM entries WHERE edition = ? AND id {_AMONG}"
        return unpack_entries({row[0]: PackedEntry(*row[1:]) for row in self._query(sql, build, json.dumps(ids))})

    def candidates(self, build: str, ids: Sequence[int]) -> dict[int, Candidate]:
        sql = "SELECT id, name, sha256, features, swatch, fields != '{}' FROM entries JOIN refs USING (id)"
        rows = self._query(f"{sql} WHERE edition = ? AND id {_AMONG}", build, json.dumps(ids))
        return {
            id_: Candidate(name, sha256, features, swatch, bool(has_fields))
            for id_, name, sha256, features, swatch, has_fields in rows
        }

    def put_entries(self, build: str, entries: Mapping[int, Entry]) -> None:
        sql = "REPLACE INTO entries SELECT id, ?, ?, ?, ?, ?, ?, ? FROM refs WHERE id = ?"
        with self.database.transaction():
            for id_, entry in entries.items():
                self._query(sql, build, len(entry.words), *pack_entry(entry), id_)

    def builds(self) -> set[str]:
        return {build for (build,) in self._query("SELECT DISTINCT edition FROM entries")}

    def sweep(self) -> None:
        stale = f"SELECT rowid FROM entries WHERE edition NOT {_AMONG} LIMIT {_SWEEP_ROWS}"
        while True:
            with self.database.transaction():
                live = json.dumps([build.name for build in self._manifests.read().builds])
                if not self._query(f"DELETE FROM entries WHERE rowid IN ({stale}) RETURNING 1", live):
                    return

    def audit(self) -> list[str]:
        try:
            lines = [f"SQLite: {line}" for (line,) in self._query("PRAGMA integrity_check") if line != "ok"]
            damaged = self._query("SELECT name FROM refs WHERE NOT json_valid(fields)")
            return lines + [f"{name!r}: its fields are damaged. Add its catalog again." for (name,) in damaged]
        except DamagedDatabaseError as error:
            return [f"SQLite: {error.__cause__ or error}"]

    def _stored_fields(self, names: Sequence[str]) -> dict[str, str]:
        return dict(self._query(f"SELECT name, fields FROM refs WHERE name {_AMONG}", json.dumps(names)))

    def _insert(self, reference: Reference, fields: Fields) -> int:
        info = reference.info
        row = info.name, info.sha256, info.width, info.height, info.size
        texts = sort_key(info.name), fields_json(fields), search_text(info.name, fields)
        [(id_,)] = self._query("INSERT INTO refs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", *row, *texts)
        self._query("INSERT INTO images VALUES (?, ?)", id_, reference.image)
        return int(id_)

    def _delete(self, name: str) -> list[int]:
        return [id_ for (id_,) in self._query("DELETE FROM refs WHERE name = ? RETURNING id", name)]

    def _records(self, condition: str, *parameters: object) -> list[Record]:
        features = "coalesce((SELECT count FROM entries WHERE entries.id = refs.id AND edition = ?), 0)"
        sql = f"SELECT id, fields, name, sha256, width, height, size, {features} FROM refs WHERE {condition}"
        keys = "name", "sha256", "width", "height", "size", "features"
        return [
            Record(id_, ReferenceInfo(**dict(zip(keys, values, strict=True)), fields=_parsed(fields)))
            for id_, fields, *values in self._query(sql, self._manifests.current_name(), *parameters)
        ]


def _parsed(fields: str) -> dict[str, str]:
    """Damaged fields read as none, so that the references can still be listed and saved. `audit` names them."""
    try:
        return dict(json.loads(fields))
    except ValueError:
        return {}
