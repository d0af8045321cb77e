"""Libraries in either store, made-up references for them, and what their index should then answer."""

import hashlib
import sqlite3
import zlib
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from rehue.restore import PREVIEW_SIDE
from rehue.restore.search.conversation import find_objects
from rehue_server.library import Library
from rehue_server.retrieval.entry import Entry
from rehue_server.retrieval.matcher import answer_match
from rehue_server.retrieval.vocabulary import Vocabulary
from rehue_server.store import OpenSearchOptions, open_store
from rehue_server.store.contract import Reference, all_records
from rehue_shared.choices import Model
from rehue_shared.images import open_image
from rehue_shared.wire.documents import ReferenceInfo
from support.pictures import picture, saved, shot

WORDS = 50  # few, so that the references share them


@dataclass
class Place:
    """Where a library is. Each store opened on it stands for another server."""

    folder: Path
    options: OpenSearchOptions | None = None
    stores: list = field(default_factory=list)

    def open(self):
        self.stores.append(open_store(self.folder, self.options))
        return self.stores[-1]

    def close(self):
        while self.stores:
            self.stores.pop().close()


def run_sql(folder, sql):
    """Change a data folder behind its store's back."""
    with closing(sqlite3.connect(folder / "library.sqlite")) as connection, connection:
        connection.execute(sql)


def contents(folder):
    """Every file under a folder, to tell whether any has changed."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def made_up(store, name, content="", features=20):
    """A reference whose file and entry follow from its name and content."""
    image = f"{name} {content}".encode()
    random = np.random.default_rng(zlib.crc32(image))
    words = random.integers(WORDS, size=features, dtype=np.uint32)
    codes = random.integers(256, size=(features, Vocabulary.code_bytes), dtype=np.uint8)
    entry = Entry(words, codes, b"features of " + image, b"swatch of " + image)
    sha256 = hashlib.sha256(image).hexdigest()
    info = ReferenceInfo(name=name, sha256=sha256, width=4, height=3, size=len(image), features=features)
    return Reference(info, image, {vocabulary.fingerprint: entry for vocabulary in store.vocabularies()})


def fill(store, count, *, batch=70, prefix="n"):
    """Add made-up references a batch at a time, merging after each, and return them."""
    references = [made_up(store, f"{prefix}{number:04}") for number in range(count)]
    for start in range(0, count, batch):
        store.put(references[start : start + batch])
        store.merger.settle(wait=True)
    return references


def names(store):
    return [record.info.name for record in all_records(store.references)]


def indexed(store):
    """Every posting that the index answers with, as sorted (name, word, code)."""
    index, words = store.index(), np.arange(WORDS + 5)[::-1]
    postings = index.postings(words)
    name_of = {record.id: record.info.name for record in all_records(store.references)}
    assert index.size == len(name_of)
    rows = zip(postings.references.tolist(), words[postings.asked].tolist(), postings.codes, strict=True)
    return sorted((name_of[id_], word, code.tobytes()) for id_, word, code in rows)


def expected(references):
    """What `indexed` should give for a library of these made-up references."""
    entries = ((reference.info.name, next(iter(reference.entries.values()))) for reference in references)
    return sorted(
        (name, int(word), code.tobytes())
        for name, entry in entries
        for word, code in zip(entry.words, entry.codes, strict=True)
    )


@cache
def tile(number):
    """A small JPEG that is quick to add, and another one for each number below 10,000."""
    top, left = divmod(number % 10_000, 100)
    return saved(picture("astronaut")[top : top + 160, 100 + left : 260 + left])


def stock(store, *pictures):
    """Add real pictures under their own names, and return the store."""
    for name in pictures:
        Library(store).add(name, saved(picture(name)))
    return store


def found(store, name):
    """The reference that a shot of a picture is matched to, or None."""
    codec = store.index().vocabulary.codec
    search = find_objects(
        _shot(name), ask=lambda body: answer_match(body, store.index()), codec=codec, model=Model.LIGHT
    )
    return search.matches[0].reference if search.matches else None


@cache
def _shot(name):
    return open_image(shot(name)).preview(PREVIEW_SIDE)
