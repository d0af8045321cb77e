"""What the routes share."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from rehue.client import Client
from rehue.ui.batch import Batch, Caches
from rehue.ui.cache import LruCache
from rehue.ui.edits import Settings
from rehue.ui.tasks import Tasks
from rehue_shared.arrays import Bytes
from rehue_shared.errors import NotFoundError, RehueError

BATCHES = 8  # each browser tab has one; the one unused for longest makes way
FAVORITE_BYTES = 256 * 2**20  # small copies of the photos that the page trains on at most
TURNS = 4  # bodies read and worked on at once: memory against the wait of a second user


class BatchGoneError(NotFoundError):
    """The batch has made way for others, or was an earlier process's."""

    slug = "batch-gone"


@dataclass
class Workspace:
    """The state of one page's process."""

    client: Client
    batches: LruCache[Batch] = field(default_factory=lambda: LruCache(BATCHES))
    caches: Caches = field(default_factory=Caches)
    favorites: LruCache[Bytes] = field(default_factory=lambda: LruCache(FAVORITE_BYTES))
    tasks: Tasks = field(default_factory=Tasks)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(TURNS))
    library_changes: int = 0
    """Counts those made through the page."""

    def batch(self, id: str) -> Batch:
        """Return a batch, or raise `BatchGoneError`."""
        if batch := self.batches.get(id):
            return batch
        raise BatchGoneError("rehue no longer holds these photos. It may have been restarted. Choose them again.")

    def configure(self, batch: Batch, settings: Settings) -> None:
        """Change a batch's settings, and put out of date what was made with an older library or style."""
        revisions = dict(batch.revisions)
        # A token may lack the right to list, and a server that is away is for the job to report.
        with suppress(RehueError):
            if settings.style:
                styles = self.client.styles.list()
                revisions["style"] = next((style.revision for style in styles if style.name == settings.style), "")
            if settings.job == "restore":  # the count gives away most changes that others make
                revisions["library"] = f"{self.library_changes} {self.client.references.page(limit=1).total}"
        batch.settings, batch.revisions = settings, revisions


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


TheWorkspace = Annotated[Workspace, Depends(_workspace)]
