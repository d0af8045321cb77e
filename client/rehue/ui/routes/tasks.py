"""The routes through which the page follows its tasks."""

from contextlib import suppress

from fastapi import APIRouter, Response

from rehue.ui.answers import archive_response
from rehue.ui.descriptions import Json
from rehue.ui.tasks import Task, TaskGoneError
from rehue.ui.workspace import TheWorkspace, Workspace
from rehue_shared.errors import RehueError

router = APIRouter(prefix="/tasks")


@router.get("")
def list_tasks(workspace: TheWorkspace) -> list[Json]:
    with suppress(RehueError):  # a server that is away must not hide the ZIPs
        _adopt_trainings(workspace)
    return [task.describe() for task in workspace.tasks.all()]


@router.get("/{id}")
async def show_task(workspace: TheWorkspace, id: str) -> Json:
    return workspace.tasks.get(id).describe()


@router.get("/{id}/file")
async def task_file(workspace: TheWorkspace, id: str) -> Response:
    if file := workspace.tasks.get(id).file:
        return archive_response(file, [])
    raise TaskGoneError


@router.delete("/{id}", status_code=204)
async def dismiss_task(workspace: TheWorkspace, id: str) -> None:
    workspace.tasks.dismiss(id)


def _adopt_trainings(workspace: Workspace) -> None:
    """Follow the trainings that were begun elsewhere, or by an earlier process."""
    styles = workspace.client.styles

    def wait(task: Task) -> Json:
        styles.wait(task.name, task.id, task.advance)
        return {"photos": next((style.photos for style in styles.list() if style.name == task.name), 0)}

    for training in workspace.client.service.list_trainings():
        if training.state in ("queued", "running") and not workspace.tasks.is_training(training.style):
            workspace.tasks.start(Task(training.job, "training", training.style), wait)
