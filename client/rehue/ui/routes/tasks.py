"""The routes through which the page follows its tasks."""

from fastapi import APIRouter, Response

from rehue.ui.answers import archive_response
from rehue.ui.descriptions import Json
from rehue.ui.tasks import TaskGoneError
from rehue.ui.workspace import TheWorkspace

router = APIRouter(prefix="/tasks")


@router.get("")
async def list_tasks(workspace: TheWorkspace) -> list[Json]:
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
