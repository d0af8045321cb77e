import pytest

from rehue_server.styles.ledger import IDLE_SECONDS, KEPT_SECONDS, LEASE_SECONDS, MAX_ATTEMPTS, BatchSummary, Ledger
from rehue_shared.errors import BusyError, NameTakenError, NotFoundError, TooFewPhotosError, TooLargeError, UsageError
from rehue_shared.limits import MAX_PENDING_TRAININGS, MAX_STYLE_PHOTOS, MAX_STYLES

ENOUGH = BatchSummary(good=10, low=0, checksum=1)


def running(ledger, style, name):
    ledger.receive(style, name, 0, ENOUGH, 0)
    ledger.start(style, name, 0)
    return ledger.claim(name, 0)


def test_a_repeated_batch_counts_once_even_after_the_start():
    ledger = Ledger()
    ledger.receive("warm", "a", 0, ENOUGH, 0)
    running(ledger, "warm", "a")
    assert ledger.receive("warm", "a", 0, ENOUGH, 0).photos == 10
    assert ledger.start("warm", "a", 0).state == "running"


@pytest.mark.parametrize(("style", "number", "checksum"), [("warm", 1, 1), ("warm", 0, 2), ("cool", 0, 1)])
def test_a_started_job_takes_nothing_new(style, number, checksum):
    ledger = Ledger()
    running(ledger, "warm", "a")
    with pytest.raises(NameTakenError):
        ledger.receive(style, "a", number, BatchSummary(10, 0, checksum), 0)


def test_a_start_needs_every_batch_and_enough_photos():
    ledger = Ledger()
    with pytest.raises(NotFoundError):
        ledger.start("warm", "a", 0)
    ledger.receive("warm", "a", 1, BatchSummary(3, 50, 1), 0)
    with pytest.raises(UsageError, match="Batch 0 is missing"):
        ledger.start("warm", "a", 0)
    ledger.receive("warm", "a", 0, BatchSummary(4, 0, 2), 0)
    with pytest.raises(TooFewPhotosError, match=r"at least 10 .* has 7\. Add 3 more"):
        ledger.start("warm", "a", 0)


def test_a_job_has_a_limit_of_photos():
    ledger = Ledger()
    ledger.receive("warm", "a", 0, BatchSummary(MAX_STYLE_PHOTOS, 0, 1), 0)
    with pytest.raises(TooLargeError):
        ledger.receive("warm", "a", 1, BatchSummary(0, 1, 2), 0)


def test_the_limit_of_styles_holds_against_a_race_and_allows_retraining():
    ledger = Ledger()
    late = running(ledger, "late", "late")
    for number in range(MAX_STYLES):
        ledger.publish(running(ledger, str(number), str(number)))
    ledger.publish(late)
    assert (late.state, len(ledger.styles)) == ("failed", MAX_STYLES)
    with pytest.raises(TooLargeError):
        running(ledger, "new", "new")
    ledger.publish(again := running(ledger, "0", "again"))
    assert ledger.style("0").file == again.file


@pytest.mark.parametrize(("style", "now"), [("0", 10), ("new", IDLE_SECONDS + 1)])
def test_pending_jobs_are_bounded_but_abandoned_ones_make_room(style, now):
    ledger = Ledger()
    for number in range(MAX_PENDING_TRAININGS):
        ledger.receive(str(number), str(number), 0, ENOUGH, number)
    with pytest.raises(BusyError):
        ledger.receive("new", "new", 0, ENOUGH, 10)
    ledger.receive(style, "new", 0, ENOUGH, now)
    assert [name for name, job in ledger.jobs.items() if not job.pending] == ["0"]
    with pytest.raises(NameTakenError, match="made room"):
        ledger.receive("0", "0", 1, ENOUGH, now)


def test_a_silent_worker_loses_its_job_and_a_job_runs_out_of_attempts():
    ledger = Ledger()
    first = running(ledger, "warm", "a").model_copy()
    assert ledger.claim("a", LEASE_SECONDS) is None
    assert ledger.held(first)
    for attempt in range(1, MAX_ATTEMPTS):
        assert ledger.held(ledger.claim("a", attempt * (LEASE_SECONDS + 1)))
    assert not ledger.held(first)
    assert ledger.claim("a", 1000) is None
    assert ledger.job("warm", "a").state == "failed"


def test_old_jobs_are_forgotten_and_styles_are_not():
    ledger = Ledger()
    for number in range(30):
        ledger.publish(running(ledger, "warm", str(number)))
    ledger.forget_old(1)
    assert 0 < len(ledger.jobs) < 10
    ledger.forget_old(KEPT_SECONDS)
    assert (ledger.jobs, list(ledger.styles)) == ({}, ["warm"])
