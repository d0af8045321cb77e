"""Documents as rows. A write replaces the row, and the new row's id is the version."""

from collections.abc import Callable

from rehue_server.store.contract import Stored
from rehue_server.store.sqlite.database import Database


class SqliteDocuments:
    """Implements `contract.Documents`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, kind: str, key: str) -> Stored | None:
        rows = self._database.query("SELECT value, version FROM documents WHERE kind = ? AND key = ?", kind, key)
        return next((Stored(value, str(version)) for value, version in rows), None)

    def version(self, kind: str, key: str) -> str | None:
        rows = self._database.query("SELECT version FROM documents WHERE kind = ? AND key = ?", kind, key)
        return next((str(version) for (version,) in rows), None)

    def kinds(self) -> list[str]:
        return [kind for (kind,) in self._database.query("SELECT DISTINCT kind FROM documents ORDER BY kind")]

    def keys(self, kind: str, prefix: str = "") -> list[str]:
        sql = "SELECT key FROM documents WHERE kind = ? AND substr(key, 1, ?) = ? ORDER BY key"
        return [key for (key,) in self._database.query(sql, kind, len(prefix), prefix)]

    def put(self, kind: str, key: str, value: bytes) -> str:
        with self._database.transaction():
            sql = "REPLACE INTO documents (kind, key, value) VALUES (?, ?, ?) RETURNING version"
            [(version,)] = self._database.query(sql, kind, key, value)
        return str(version)

    def swap(self, kind: str, key: str, value: bytes, *, expected: str | None) -> str | None:
        with self._database.transaction():
            return self.put(kind, key, value) if self.version(kind, key) == expected else None

    def update(self, kind: str, key: str, change: Callable[[bytes | None], bytes]) -> bytes:
        with self._database.transaction():
            stored = self.get(kind, key)
            value = change(stored.value if stored else None)
            self.put(kind, key, value)
        return value

    def delete(self, kind: str, key: str) -> bool:
        with self._database.transaction():
            return bool(self._database.query("DELETE FROM documents WHERE kind = ? AND key = ? RETURNING 1", kind, key))
