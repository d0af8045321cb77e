import gc
import io
import tracemalloc
from zipfile import ZipFile

import numpy as np
import pytest

from rehue import Confirmation
from rehue.ui import batch as batches
from rehue.ui import spool
from rehue.ui.batch import Batch, BatchFullError, Caches
from rehue.ui.cache import LruCache
from rehue.ui.edits import Changes, Settings
from rehue_shared.errors import UsageError
from support.binder import binder_page, card, page_with_a_doubt
from support.page import small_dull
from support.pictures import saved
from support.waiting import until


@pytest.fixture
def batch(workspace):
    batch = Batch(workspace.client, workspace.caches)
    workspace.batches.put(batch.id, batch)
    return batch


def test_memory_stays_bounded_however_many_photos_come(client, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 2**20)
    batch = Batch(client, Caches(sources=LruCache(2**20), outcomes=LruCache(5)))
    photo = saved(small_dull("cat"))

    def padded(number):
        return photo + bytes([number]) * 2**18

    batch.view(batch.add("first.jpg", padded(0)))
    tracemalloc.start()
    for number in range(1, 40):
        batch.view(batch.add("next.jpg", padded(number)))
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 3 * 2**20 < sum(photo.file.size for photo in batch.photos) / 3
    assert batch.source(batch.photos[7]).data == padded(7)
    assert batch.view(batch.photos[7]).result.recipe == client.enhance(photo, variants=4).recipe


def test_a_full_batch_says_so(batch, monkeypatch):
    monkeypatch.setattr(batches, "MAX_PHOTOS", 1)
    batch.add("a.jpg", saved(small_dull("cat")))
    with pytest.raises(BatchFullError, match="start a new one"):
        batch.add("b.jpg", saved(small_dull("cat")))


def test_a_refused_change_leaves_the_photo_as_it_was(batch):
    photo = batch.add("a.jpg", saved(small_dull("cat")))
    before = batch.edit(photo, Changes(strength=0.5))
    for changes in (Changes(strength=9), Changes(gray=(2, 2)), Changes(offsets={"glow": 1})):
        with pytest.raises(UsageError):
            batch.edit(photo, changes)
    assert batch.view(photo).stamp == before.stamp


def test_undoing_the_changes_keeps_the_photos_own_reference(batch):
    batch.settings = Settings(job="restore")
    reference = batch.add_reference("coffee.jpg", saved(card("coffee")))
    photo = batch.add("print.jpg", saved(binder_page([card("coffee")])), reference=reference)
    batch.edit(photo, Changes(strength=0.5))
    result = batch.edit(photo, Changes(reset=True)).result
    assert (result.reference, result.recipe.strength) == ("coffee.jpg", 1)


def test_a_slider_needs_no_server_and_stops_at_its_end(batch, client, monkeypatch):
    photo = batch.add("a.jpg", saved(small_dull("cat")))
    chosen = batch.view(photo).result.recipe.correction
    monkeypatch.delattr(type(client), "enhance")
    moved = batch.edit(photo, Changes(offsets={"exposure": -0.5, "contrast": 99})).result.recipe.correction
    assert (moved.exposure, moved.contrast, moved.tint) == pytest.approx((chosen.exposure - 0.5, 1.5, chosen.tint))


def test_a_zip_is_of_the_batch_as_it_was_asked_for_and_reports_a_failure(batch, http):
    batch.settings = Settings(format="webp")
    for name, pixels in [("a.jpg", small_dull("cat")), ("wide.jpg", np.zeros((2, 17000, 3), np.uint8))]:
        batch.add(name, saved(pixels))
    with batch.photos[0].lock:
        for _ in range(2):
            http.put(f"/api/batches/{batch.id}/archive?task=one")
        batch.settings = Settings(format="png")
    until(lambda: http.get("/api/tasks/one").json()["state"] == "ended")
    [task] = http.get("/api/tasks").json()
    assert (task["result"]["pictures"], task["result"]["failures"][0][0]) == (1, "wide.jpg")
    with ZipFile(io.BytesIO(http.get("/api/tasks/one/file").content)) as archive:
        assert archive.namelist() == ["a.webp", "report.csv"]
        assert b"wide.jpg" in archive.read("report.csv")


def test_a_batch_that_has_ended_is_gone(batch, http, workspace):
    batch.add("a.jpg", saved(small_dull("cat")))
    http.delete(f"/api/batches/{batch.id}")
    assert http.get(f"/api/batches/{batch.id}").json()["type"] == "urn:rehue:batch-gone"
    assert not workspace.caches.sources.items()


def test_a_confirmation_must_fit_and_ends_with_its_reference_and_a_missing_folder_is_named(batch, http, client):
    batch.settings = Settings(job="restore")
    photo = batch.add("page.jpg", saved(page_with_a_doubt(client.references)))
    client.references.add("cat.jpg", saved(card("cat")))
    with pytest.raises(UsageError, match="does not fit"):
        batch.edit(photo, Changes(confirm=Confirmation("cat.jpg")))
    doubt = batch.view(photo).result.candidates[0]
    assert not batch.edit(photo, Changes(confirm=Confirmation("astronaut 8.jpg", doubt.outline))).result.doubtful
    http.delete("/api/references", params={"name": "astronaut 8.jpg"})
    shown = http.put(f"/api/batches/{batch.id}", json={"job": "restore"}).json()
    assert shown["photos"][0]["state"] == "waiting"
    assert {"coffee.jpg", "astronaut 8.jpg"} & {found.reference for found in batch.view(photo).result.objects} == {
        "coffee.jpg"
    }

    batch.settings = Settings(job="restore", within="stamps")
    with pytest.raises(UsageError, match="lacks the folder “stamps”"):
        batch.view(photo)
