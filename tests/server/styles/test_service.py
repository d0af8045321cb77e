"""Jobs and styles on a real store. A stand-in for the training lets the tests decide when and how it ends."""

import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from threading import Event

import numpy as np
import psutil
import pytest

from rehue_server.enhance.service import answer_enhance
from rehue_server.enhance.style import DEFAULT_FILE, Style, pack_style
from rehue_server.styles import Styles, ledger
from rehue_server.styles.process import CrashError, train_in_child
from rehue_server.styles.storage import StyleStorage
from rehue_shared.choices import Method
from rehue_shared.errors import MessageError, NotFoundError, StorageError, UsageError
from rehue_shared.wire.enhance import EnhanceReply, EnhanceRequest
from support.signatures import batch, example
from support.waiting import until

USUAL = DEFAULT_FILE.read_bytes()
ARRAYS = Style(USUAL).model.to_arrays()
CONTRARY = pack_style(paper=ARRAYS | {"weights_3176": -ARRAYS["weights_3176"]})


class Trainer:
    def __init__(self, file=USUAL, *, held=False):
        self.file, self.calls, self.release = file, 0, Event()
        if not held:
            self.release.set()

    def __call__(self, batches, report):
        self.calls += 1
        self.batches = list(batches)
        while not self.release.wait(0.02):
            report(0.5)
        return self.file


@pytest.fixture
def worker(place):
    """Makes the styles of one more server process."""
    made = []

    def make(train=None):
        made.append(Styles(place.open(), train=train or Trainer()))
        return made[-1]

    yield make
    for styles in made:
        styles.close()


def begin(styles, job="a", owner="ann"):
    styles.upload(owner, "warm", job, 0, batch(10))
    return styles.start(owner, "warm", job)


def outcome(styles, job="a", owner="ann"):
    until(lambda: styles.training(owner, "warm", job).state in ("done", "failed"))
    return styles.training(owner, "warm", job)


def halfway(styles, job="a"):
    until(lambda: styles.training("ann", "warm", job).progress == 0.5)


def ask(styles, owner="ann", style="warm"):
    body = EnhanceRequest(Method.PAPER_3176, style, 1, example(0).paper).to_bytes()
    return EnhanceReply.from_bytes(answer_enhance(body, partial(styles.find, owner))).adjustments


def stored(place):
    documents = place.open().documents
    return len(documents.keys("batch")), len(documents.keys("style"))


def test_batches_may_come_twice_in_any_order_and_through_any_worker(place, worker):
    trainer = Trainer()
    first, second = worker(trainer), worker(trainer)
    for styles, number in ((first, 1), (second, 0), (second, 1)):
        styles.upload("ann", "warm", "a", number, batch(6, 6 * number))
    first.start("ann", "warm", "a")
    second.start("ann", "warm", "a")
    assert outcome(second).state == "done"
    first.upload("ann", "warm", "a", 1, batch(6, 6))
    assert (trainer.calls, trainer.batches) == (1, [batch(6), batch(6, 6)])
    assert [(style.name, style.photos) for style in second.list("ann")] == [("warm", 12)]
    until(lambda: stored(place) == (0, 1))


def test_retraining_replaces_a_style_everywhere_but_only_when_done(place, worker):
    trainer = Trainer(CONTRARY, held=True)
    first, second = worker(), worker(trainer)
    begin(first)
    outcome(first)
    usual = ask(first, style=None)
    begin(second, "b")
    halfway(second, "b")
    assert ask(first) == ask(second) == usual
    trainer.release.set()
    outcome(second, "b")
    assert ask(first) == ask(second) != usual
    until(lambda: stored(place) == (0, 1))


def test_a_style_is_loaded_once_and_is_gone_at_once(place, worker, monkeypatch):
    first, second = worker(), worker()
    begin(first)
    outcome(first)
    answer = ask(second)
    monkeypatch.delattr(StyleStorage, "style")
    assert ask(second) == answer
    first.remove("ann", "warm")
    with pytest.raises(NotFoundError, match="no style named 'warm'"):
        ask(second)
    until(lambda: stored(place) == (0, 0))


def test_styles_are_private(worker):
    styles = worker()
    begin(styles)
    outcome(styles)
    assert styles.list("bob") == styles.list("") == []
    with pytest.raises(NotFoundError):
        ask(styles, "bob")
    with pytest.raises(NotFoundError):
        styles.remove("bob", "warm")
    with pytest.raises(NotFoundError):
        styles.training("bob", "warm", "a")


def test_removing_a_style_stops_its_training(place, worker):
    styles = worker(Trainer(held=True))
    begin(styles)
    halfway(styles)
    styles.remove("ann", "warm")
    assert "removed" in outcome(styles).message
    assert (styles.list("ann"), stored(place)) == ([], (0, 0))


def test_a_closing_worker_hands_its_job_on(worker):
    first, second = worker(Trainer(held=True)), worker()
    begin(first)
    halfway(first)
    first.close()
    assert outcome(second).state == "done"


def test_a_frozen_worker_is_replaced_and_cannot_publish_afterward(worker, monkeypatch):
    frozen, thawed = Event(), Event()

    def freeze(_batches, _report):
        frozen.set()
        thawed.wait(60)
        return CONTRARY

    first, second = worker(freeze), worker()
    begin(first)
    assert frozen.wait(60)
    monkeypatch.setattr(ledger, "LEASE_SECONDS", 0.3)
    assert outcome(second).state == "done"
    thawed.set()
    first.close()
    assert ask(worker()) == ask(second, style=None)


def test_a_training_that_keeps_crashing_fails_and_leaves_nothing(place, worker):
    def crash(_batches, _report):
        raise MemoryError

    styles = worker(crash)
    begin(styles)
    assert "broke off 3 times (MemoryError)" in outcome(styles).message
    until(lambda: stored(place) == (0, 0))


def test_a_crashed_child_is_one_line_and_no_traceback(capfd):
    with pytest.raises(CrashError, match=r"^MessageError in \w+$"):
        train_in_child([b"no batch", bytes(2**20)], lambda _: None)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("after", ["queued", "running"])
def test_a_disk_that_fills_fails_the_training_once_and_for_good(folder, monkeypatch, after):
    def full(*_):
        raise StorageError("Check the free space.")

    store, trainer = folder.open(), Trainer(held=True)
    with closing(Styles(store, train=trainer)) as styles:
        styles.upload("ann", "warm", "a", 0, batch(10))
        storage = StyleStorage.of(store.documents, "ann")
        storage.change(lambda ledger: ledger.start("warm", "a", time.time()))
        if after == "running":
            halfway(styles)
        with monkeypatch.context() as patch:
            patch.setattr(store.documents, "put", full)
            assert (outcome(styles).state, outcome(styles).message) == ("failed", "Check the free space.")
        monkeypatch.setattr(ledger, "LEASE_SECONDS", 0)
        until(lambda: outcome(styles) and storage.read().jobs["a"].state == "failed")
        assert trainer.calls == (after == "running")


def test_a_client_finds_its_trainings_and_tells_a_retrained_style(worker):
    trainer = Trainer()
    styles = worker(trainer)
    begin(styles)
    outcome(styles)
    before = styles.list("ann")
    trainer.release.clear()
    begin(styles, "b")
    halfway(styles, "b")
    styles.upload("ann", "cool", "unstarted", 0, batch(1))
    listed = [(each.style, each.job, each.state, each.progress) for each in styles.trainings("ann")]
    assert listed == [("warm", "b", "running", 0.5), ("warm", "a", "done", 1)]
    assert (styles.trainings("bob"), styles.list("ann")) == ([], before)
    trainer.release.set()
    outcome(styles, "b")
    assert styles.list("ann")[0].revision != before[0].revision


def test_an_abandoned_upload_is_deleted_by_anyones_later_training(place, worker):
    styles = worker()
    styles.upload("bob", "cool", "a", 0, batch(2))
    StyleStorage.of(place.open().documents, "bob").change(lambda ledger: setattr(ledger.jobs["a"], "touched", 0))
    begin(styles)
    outcome(styles)
    until(lambda: stored(place) == (0, 1))


@pytest.mark.parametrize(("style", "job", "number"), [("a/b", "a", 0), ("warm", "../a", 0), ("warm", "a", 1000)])
def test_bad_names_and_numbers_store_nothing(place, worker, style, job, number):
    with pytest.raises(UsageError):
        worker().upload("ann", style, job, number, batch(1))
    with pytest.raises(MessageError):
        worker().upload("ann", "warm", "a", 0, batch(1)[:-1])
    assert stored(place) == (0, 0)


def test_a_damaged_or_newer_style_is_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", version=3)
    for data, message in ((USUAL[:-50], "damaged"), ((tmp_path / "newer.npz").read_bytes(), "version 3")):
        with pytest.raises(StorageError, match=message):
            _ = Style(data).model


def test_a_stopped_training_leaves_no_process():
    before, during, stopping = set(psutil.Process().children()), set(), Event()

    def batches():
        yield batch(20)
        stopping.wait(60)  # so that it cannot be done before its first report

    def stop(_progress):
        during.update(set(psutil.Process().children()) - before)
        stopping.set()
        raise InterruptedError

    with pytest.raises(InterruptedError):
        train_in_child(batches(), stop)
    assert [child.is_running() for child in during] == [False]


def test_auto_loads_nothing_of_the_papers_method():
    script = (
        "import sys, numpy, rehue; rehue.Client().enhance(numpy.full((9, 9, 3), 70, 'uint8'));"
        "print(*{'faiss', 'sklearn', 'rehue_server.enhance.paper'} & set(sys.modules))"
    )
    assert not subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip()
