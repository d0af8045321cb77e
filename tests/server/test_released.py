"""What version 0.1.0 stored opens whole, with no step by its owner. Never write the folder `released` again.

It has a retrained vocabulary, a segment, a tail, a tombstone, a style learned from warmed pictures, and three tokens.
The pictures are scikit-image's. It is there as a data folder, and as the indices of OpenSearch.
"""

import gzip
import json
import shutil
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest

import rehue
from rehue_server.library import Library
from rehue_server.service import LocalService
from rehue_server.store import open_store
from rehue_server.tokens import Tokens
from rehue_server.upkeep.check import Report, check
from support.pictures import picture, saved
from support.stores import found, names

RELEASED = Path(__file__).parent / "released"
NAMES = ["Café’s 10.jpg", "Café’s 9.jpg", "people/astronaut.jpg"]
ANN, BOB, REVOKED = "rh_bQS3vkWxMPcWVIZ8Zmmyuw", "rh_K6dQjsQ2xglItQFLUzpQyA", "rh_Xix3js3z0b5krwiDmLUHHw"


@pytest.fixture
def released(place, request):
    if place.options is None:
        shutil.copytree(RELEASED / "folder", place.folder)
        return place
    engine = request.getfixturevalue("engine")
    for name, index in json.loads(gzip.decompress((RELEASED / "opensearch.json.gz").read_bytes())).items():
        url = f"/{place.options.prefix}-{name}"
        engine.put(url, json={"mappings": index["mappings"]}).raise_for_status()
        for document in index["documents"]:  # the version of one of them counts the references' ids
            version = {"version": document["_version"], "version_type": "external"}
            target = f"{url}/_doc/{quote(document['_id'], safe='')}"
            engine.put(target, params=version, json=document["_source"]).raise_for_status()
    return place


def test_its_references_are_found_and_take_company(released):
    store = released.open()
    assert names(store) == NAMES
    assert [found(store, name) for name in ("coffee", "motorcycle", "astronaut", "tissue")] == [*NAMES, None]
    Library(store).add("tissue.jpg", saved(picture("tissue")))
    assert found(store, "tissue") == "tissue.jpg"
    assert check(store) == Report(references=4, repaired=[], notes=[], problems=[])


def test_its_references_are_searched_sorted_and_given_fields(released):
    library = Library(released.open())
    assert [info.name for info in library.page(search="CAFE'S", order="natural").references] == NAMES[1::-1]
    assert library.set_fields({NAMES[2]: {"sku": "007"}}).updated == 1
    [listed] = Library(released.open()).page(search="007").references
    assert (listed.name, listed.fields) == (NAMES[2], {"sku": "007"})


def test_its_tokens_hold(released):
    tokens = Tokens(released.open().documents)
    ann, bob = tokens.identify(ANN), tokens.identify(BOB)
    assert [(token.name, token.admin) for token in (ann, bob)] == [("ann", True), ("bob", False)]
    assert (ann.owner, tokens.identify(REVOKED), tokens.identify("")) == ("", None, None)


def test_its_style_keeps_its_look(released, monkeypatch):
    def warmth(result):
        red, _, blue = result.image.mean((0, 1))
        return red / blue

    photo, service = picture("rocket"), LocalService(open_store(released.folder, released.options))
    monkeypatch.setattr("rehue.transport.connection.embedded_service", lambda _: service)
    with rehue.Client(data=released.folder) as client:
        assert [(style.name, style.photos) for style in client.styles.list()] == [("warm", 12)]
        # In 0.1.0, the style made the ratio 1.57 times as large.
        assert 1.3 < warmth(client.enhance(photo, style="warm")) / warmth(client.enhance(photo)) < 1.9
        by_paper = client.enhance(photo, style="warm", method="paper-3176").image
    assert np.allclose(by_paper.mean((0, 1)), [56.1, 68.1, 94.1], atol=0.5)
