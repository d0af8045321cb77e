"""The few requests that the store makes of OpenSearch, each answered whole or not at all.

OpenSearch reports a missing shard or a refused item inside a reply whose status is 200. Every reply is read for these
here, and they raise `UnavailableError`, so that no caller can take a part for the whole.
"""

import base64
import json
import logging
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import opensearchpy

from rehue_server.store.contract import OpenSearchOptions
from rehue_shared.errors import UnavailableError, UsageError

Json = dict[str, Any]
T = TypeVar("T")

_REPLY_SECONDS = 30
_BULK_BYTES = 4 * 2**20  # in one request: round trips against the nodes' heap
_SCAN_PAGE = 5000  # a page may hold 10,000 hits at most (index.max_result_window)
_CONFLICT, _REJECTED = 409, 429
_REJECTIONS = ("rejected_execution_exception", "circuit_breaking_exception")  # a multi-get gives its items no status
_OVERLOAD_SECONDS = 15  # of asking again: a burst passes, and a client still gets its 503 in time
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0


@dataclass(frozen=True)
class Found:
    """A document's fields, and its version for a conditional write."""

    fields: Json
    version: str


@dataclass(frozen=True)
class Write:
    """Index `fields` under a key, or delete the key if they are None. Bytes are sent in base64."""

    index: str
    key: str
    fields: Json | None


def blob(text: str) -> bytes:
    """Read a field that was written as bytes."""
    return base64.b64decode(text)


def version_of(item: Json) -> str:
    """Return the version in OpenSearch's account of a read or a write."""
    return f"{item['_primary_term']}:{item['_seq_no']}"


class Cluster:
    """Connections to the nodes. Indices are called by their short names, without the library's prefix."""

    def __init__(self, options: OpenSearchOptions) -> None:
        urls = [url.strip() for url in options.url.split(",")]
        if not all(re.match(r"https?://[^/]", url) for url in urls):
            raise UsageError("REHUE_OPENSEARCH_URL must be http:// or https:// addresses, separated by commas.")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", options.prefix):
            raise UsageError("REHUE_OPENSEARCH_PREFIX may have lowercase letters, digits, '-' and '_' only.")
        logging.getLogger("opensearch").setLevel(logging.ERROR)  # below that, it logs the bodies of requests
        self._prefix, self._nodes = options.prefix, len(urls)
        try:
            self.place = f"OpenSearch at {urlsplit(urls[0]).netloc.rpartition('@')[2]} under {options.prefix!r}"
            self.client = opensearchpy.OpenSearch(
                urls,
                http_auth=(options.user, options.password or "") if options.user else None,
                ca_certs=options.ca_file,
                timeout=_REPLY_SECONDS,
                retry_on_timeout=True,  # with no retries, this only sets a silent node aside
                max_retries=0,  # its own retries would repeat conditional writes, which may have been applied
                pool_maxsize=32,
            )
        except (ValueError, opensearchpy.ImproperlyConfigured) as error:
            raise UsageError("REHUE_OPENSEARCH_URL or REHUE_OPENSEARCH_CA_FILE cannot be used as given.") from error

    def index(self, name: str) -> str:
        """Return an index's full name."""
        return f"{self._prefix}-{name}"

    def call(self, request: Callable[..., Any], *, repeatable: bool = True, **arguments: Any) -> Any:
        """Make a request of the client: again after a pause if it is rejected, and of the next node if it is safe."""
        for _ in self._backing_off():
            try:
                return self._ask_nodes(partial(request, **arguments), spare=self._nodes if repeatable else 0)
            except opensearchpy.OpenSearchException as error:
                if not (isinstance(error, opensearchpy.TransportError) and error.status_code == _REJECTED):
                    raise self.unavailable(_cause(error)) from error
        raise self.unavailable("it is overloaded (status 429)")

    def get(self, index: str, keys: Sequence[str], fields: Sequence[str] | None = None) -> dict[str, Found]:
        """Fetch the latest of each document that exists, with all its fields or only some. Needs no refresh."""
        source = True if fields is None else list(fields) or False

        def fetch(ids: list[str]) -> list[Json]:
            return list(self.call(self.client.mget, index=self.index(index), body={"ids": ids}, _source=source)["docs"])

        docs = self._each_accepted(keys, fetch)
        self._refuse_errors(docs)
        return {doc["_id"]: Found(doc.get("_source", {}), version_of(doc)) for doc in docs if doc["found"]}

    def write(self, writes: Iterable[Write]) -> list[Json]:
        """Apply writes in bulk, durably, and return OpenSearch's account of each."""
        accounts = self._bulk(((write, {}) for write in writes), repeatable=True)
        self._refuse_errors(accounts)
        return accounts

    def swap(self, writes: Iterable[tuple[Write, str | None]]) -> list[str | None]:
        """Apply each write only over the version given (None: only if absent). Return new versions, None where not.

        None does not prove that a write was not applied. When a primary shard dies after it has passed a write on,
        OpenSearch tries it again on the successor, where it conflicts with itself.
        """
        accounts = self._bulk(((write, _condition(version)) for write, version in writes), repeatable=False)
        self._refuse_errors([account for account in accounts if account["status"] != _CONFLICT])
        return [None if account["status"] == _CONFLICT else version_of(account) for account in accounts]

    def search(self, index: str, body: Json) -> Json:
        """Search every shard, seeing all that was acknowledged before the call."""
        # A refresh would wait a minute for a missing shard, where a search fails at once.
        self._search(index, {"size": 0, "track_total_hits": False})
        if self.call(self.client.indices.refresh, index=self.index(index))["_shards"]["failed"]:
            raise self.unavailable(f"a shard of {self.index(index)} could not be refreshed")
        return self._search(index, body)

    def scan(self, index: str, query: Json, fields: Sequence[str] = ()) -> Iterator[dict[str, Json]]:
        """Yield pages of all the documents that a query finds, by key and in order of key."""
        body: Json = {"query": query, "sort": ["key"], "size": _SCAN_PAGE}
        # Without fields, no document is read from disk at all: the key comes from the sort.
        body |= {"_source": list(fields)} if fields else {"stored_fields": "_none_"}
        hits = self.search(index, body)["hits"]["hits"]
        while hits:
            yield {hit["sort"][0]: hit.get("_source", {}) for hit in hits}
            if len(hits) < _SCAN_PAGE:
                return
            hits = self._search(index, {**body, "search_after": hits[-1]["sort"]})["hits"]["hits"]

    def delete_all(self, index: str, query: Json) -> None:
        """Delete the documents that a query finds."""
        for page in self.scan(index, query):
            self.write(Write(index, key, None) for key in page)

    def unavailable(self, cause: str) -> UnavailableError:
        """Make the error for an answer that did not come whole."""
        return UnavailableError(f"The library in {self.place} is unavailable: {cause}. Check the cluster.")

    def close(self) -> None:
        """Close the connections."""
        self.client.close()

    def _ask_nodes(self, request: Callable[[], Any], *, spare: int) -> Any:
        for _ in range(spare):
            try:
                return request()
            except opensearchpy.ConnectionTimeout:
                raise
            except opensearchpy.ConnectionError:
                continue
        return request()

    def _backing_off(self) -> Iterator[None]:
        deadline, pause = time.monotonic() + _OVERLOAD_SECONDS, _FIRST_PAUSE
        yield
        while time.monotonic() < deadline:
            time.sleep(random.uniform(pause / 2, pause))
            yield
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _each_accepted(self, items: Sequence[T], send: Callable[[list[T]], list[Json]]) -> list[Json]:
        """Return the answer to each item, sending again those that a busy node rejected, and so did not apply."""
        answers: dict[int, Json] = {}
        waiting = list(range(len(items)))
        for _ in self._backing_off() if items else ():
            answers.update(zip(waiting, send([items[place] for place in waiting]), strict=True))
            if not (waiting := [place for place in waiting if _is_rejected(answers[place])]):
                break
        return list(answers.values())

    def _search(self, index: str, body: Json) -> Json:
        name = self.index(index)
        reply: Json = self.call(self.client.search, index=name, body=body, allow_partial_search_results=False)
        if reply["timed_out"] or reply["_shards"]["successful"] < reply["_shards"]["total"]:
            raise self.unavailable(f"only some shards of {name} answered")
        return reply

    def _refuse_errors(self, items: Sequence[Json]) -> None:
        if errors := [item["error"] for item in items if "error" in item]:
            raise self.unavailable(f"{len(errors)} of {len(items)} documents failed with {errors[0]['type']}")

    def _bulk(self, writes: Iterable[tuple[Write, Json]], *, repeatable: bool) -> list[Json]:
        def send(actions: list[bytes]) -> list[Json]:
            reply = self.call(self.client.bulk, repeatable=repeatable, body=b"".join(actions))
            return [account for item in reply["items"] for account in item.values()]

        groups = _grouped(self._lines(write, condition) for write, condition in writes)
        return [account for actions in groups for account in self._each_accepted(actions, send)]

    def _lines(self, write: Write, condition: Json) -> bytes:
        target = {"_index": self.index(write.index), "_id": write.key, **condition}
        lines = (
            [{"delete": target}] if write.fields is None else [{"index": target}, {"key": write.key, **write.fields}]
        )
        return "".join(json.dumps(line, default=_base64) + "\n" for line in lines).encode()


def _base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _condition(version: str | None) -> Json:
    if version is None:
        return {"op_type": "create"}
    term, number = version.split(":")
    return {"if_primary_term": int(term), "if_seq_no": int(number)}


def _grouped(actions: Iterable[bytes]) -> Iterator[list[bytes]]:
    group, size = list[bytes](), 0
    for action in actions:
        group.append(action)
        size += len(action)
        if size >= _BULK_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _is_rejected(answer: Json) -> bool:
    error = answer.get("error", {})
    causes = (error, *error.get("root_cause", ()))
    return answer.get("status") == _REJECTED or any(cause.get("type") in _REJECTIONS for cause in causes)


def _cause(error: Exception) -> str:
    if isinstance(error, opensearchpy.AuthenticationException | opensearchpy.AuthorizationException):
        return "it refuses REHUE_OPENSEARCH_USER and REHUE_OPENSEARCH_PASSWORD"
    if isinstance(error, opensearchpy.SSLError):
        return "its certificate is not trusted, or it speaks no TLS (see REHUE_OPENSEARCH_CA_FILE)"
    if isinstance(error, opensearchpy.ConnectionError):
        return "no node answers"
    if isinstance(error, opensearchpy.TransportError):
        return f"status {error.status_code}, {str(error.error)[:100]}"
    return "the answer is not OpenSearch's"
