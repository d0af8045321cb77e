import threading

from rehue.ui.tasks import Task, Tasks
from rehue_shared.wire.documents import Training, TrainingInfo
from support.waiting import until


def test_a_dismissed_task_stops_at_its_next_step():
    tasks, gate, steps = Tasks(), threading.Event(), []

    def work(task):
        for step in range(3):
            task.advance("working", step / 3)
            steps.append(step)
            gate.wait()
        return {}

    task = tasks.start(Task("id", "archive", "rehue.zip"), work)
    until(lambda: steps)
    tasks.dismiss("id")
    gate.set()
    until(lambda: not task.running)
    assert (steps, tasks.all()) == ([0], [])


def test_a_training_that_was_begun_elsewhere_is_followed_to_its_end(http, client, monkeypatch):
    running = TrainingInfo(style="warm", job="abc", state="running", progress=0.5, message="")
    states = [running]
    monkeypatch.setattr(client.service, "list_trainings", lambda: [running])
    for route in ("start_training", "training"):
        monkeypatch.setattr(client.service, route, lambda *_: states[-1])
    for _ in range(2):
        assert [(task["name"], task["state"]) for task in http.get("/api/tasks").json()] == [("warm", "running")]
    states.append(Training(state="failed", progress=0.5, message="The disk is full."))
    until(lambda: http.get("/api/tasks/abc").json()["state"] == "ended")
    assert "The disk is full." in http.get("/api/tasks/abc").json()["problem"]["detail"]
