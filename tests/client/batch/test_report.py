from rehue.batch import report
from rehue.batch.report import Attempts
from rehue_shared.errors import UnreachableError


def unanswered():
    raise UnreachableError("No answer.")


def test_one_unanswered_request_fails_one_input_and_two_in_a_row_the_rest():
    attempts = Attempts()
    outcomes = [attempts.attempt(work) for work in (unanswered, int, unanswered, int, unanswered, unanswered, int)]
    assert [outcome == 0 for outcome in outcomes] == [False, True, False, True, False, False, False]


def test_a_patient_run_waits_for_a_server_that_is_starting(monkeypatch):
    monkeypatch.setattr(report, "_PAUSE_SECONDS", 0)
    answers = iter([unanswered, unanswered, lambda: "answer"])
    assert Attempts(patient=True).attempt(lambda: next(answers)()) == "answer"
