"""A batch of the page: its photos' files, what the user said of each, and their outcomes."""

import hashlib
import secrets
import threading
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Self

from rehue.client import Client
from rehue.enhance.job import follow
from rehue.result import Result
from rehue.ui.cache import LruCache
from rehue.ui.edits import Changes, Edits, Settings, shares_place
from rehue.ui.jobs import EnhanceJob, Outcome, OwnReference, RestoreJob, settings_of
from rehue.ui.pictures import PREVIEW_SIDE, THUMBNAIL_SIDE, as_jpeg
from rehue.ui.spool import Span, Spool
from rehue_shared.errors import NotFoundError, RehueError, TooLargeError, UsageError
from rehue_shared.images import Source, open_image

MAX_PHOTOS = 1000
MAX_BYTES = 10 * 2**30  # of files: as many photos from a phone
SOURCE_BYTES = 192 * 2**20  # of opened photos, in all batches: a dozen JPEGs from a phone, or four HEICs
OUTCOME_OBJECTS = 1500  # in the outcomes kept, in all batches; an enhanced photo counts as one


class BatchFullError(TooLargeError):
    """A batch can take no more."""

    slug = "batch-full"


class OtherSceneError(RehueError):
    """Two photos are no series."""

    status, slug = 422, "other-scene"


@dataclass(frozen=True)
class Caches:
    """What can be made again from a photo's file: its pixels, and the outcome of each job."""

    sources: LruCache[Source] = field(default_factory=lambda: LruCache(SOURCE_BYTES))
    outcomes: LruCache[Outcome] = field(default_factory=lambda: LruCache(OUTCOME_OBJECTS))


@dataclass(frozen=True)
class View:
    """A photo's outcome under one job and one set of edits. Its results have no pixels."""

    job: RestoreJob | EnhanceJob
    edits: Edits
    outcome: Outcome
    stamp: str

    @property
    def result(self) -> Result:
        """The result as the user left it."""
        return self.outcome.edited(self.edits)


@dataclass(frozen=True)
class Standing:
    """What the strip shows of a photo, for as long as `stamp` is the photo's."""

    stamp: str = ""
    state: str = "waiting"
    has_picture: bool = False
    crops: int = 0


@dataclass(eq=False)
class Photo:
    """One photo of a batch."""

    id: int
    name: str
    width: int
    height: int
    file: Span
    thumbnail: Span
    edits: Edits
    standing: Standing = field(default_factory=Standing)
    key: str = field(default_factory=secrets.token_hex)
    lock: threading.RLock = field(default_factory=threading.RLock)


class Batch:
    """Safe to share among threads. A job runs when its outcome is first asked for."""

    def __init__(self, client: Client, caches: Caches) -> None:
        self.id = secrets.token_hex(12)
        self.settings = Settings()
        self.revisions = {"library": "", "style": ""}
        """Whoever sets the settings sets these too."""
        self._client, self._caches, self._spool = client, caches, Spool()
        self._photos: dict[int, Photo] = {}
        self._references: dict[str, OwnReference] = {}
        self._ids = count(1)

    @property
    def photos(self) -> list[Photo]:
        """In the order in which they came."""
        return list(self._photos.values())

    def frozen(self) -> Self:
        """Return the batch as it stands, for work that later changes must not reach."""
        copied = copy(self)
        copied._photos = {photo.id: copy(photo) for photo in self.photos}
        return copied

    def photo(self, id: int) -> Photo:
        """Return a photo, or raise `NotFoundError`."""
        if photo := self._photos.get(id):
            return photo
        raise NotFoundError("This photo is no longer in the batch.")

    def add(self, name: str, data: bytes, *, reference: str | None = None) -> Photo:
        """Take a file, once it is known to be a picture."""
        self._check_room(len(self._photos), data)
        source = _opened(data)
        thumbnail = self._spool.append(as_jpeg(source.preview(THUMBNAIL_SIDE).pixels))
        file, edits = self._spool.append(data), Edits(reference=reference)
        photo = Photo(next(self._ids), name, source.width, source.height, file, thumbnail, edits)
        self._caches.sources.put(photo.key, source, source.nbytes)
        self._photos[photo.id] = photo
        return photo

    def add_reference(self, name: str, data: bytes) -> str:
        """Take an image that photos may be restored against, once it is known to serve, and return its id."""
        self._check_room(len(self._references), data)
        Client.for_reference(data, name=name).close()
        spool, span = self._spool, self._spool.append(data)
        own = OwnReference(secrets.token_hex(6), name, lambda: spool.read(span))
        self._references[own.id] = own
        return own.id

    def remove(self, photo: Photo) -> None:
        """Let a photo go."""
        self._photos.pop(photo.id, None)
        self._caches.sources.discard(photo.key)

    def forget(self, reference: str) -> None:
        """Withdraw the user's confirmations of a reference that has left the library."""
        for photo in self.photos:
            with photo.lock:
                confirmed = tuple(word for word in photo.edits.confirmed if word.reference != reference)
                photo.edits = photo.edits.model_copy(update={"confirmed": confirmed})

    def source(self, photo: Photo) -> Source:
        """Return the opened photo."""
        if source := self._caches.sources.get(photo.key):
            return source
        with photo.lock:  # the page asks for several pictures at once
            source = self._caches.sources.get(photo.key) or _opened(self.file(photo))
            self._caches.sources.put(photo.key, source, source.nbytes)
            return source

    def file(self, photo: Photo) -> bytes:
        """Return the photo as it came."""
        return self._spool.read(photo.file)

    def thumbnail(self, photo: Photo) -> bytes:
        """Return a small JPEG of the photo as it came."""
        return self._spool.read(photo.thumbnail)

    def standing(self, photo: Photo) -> Standing:
        """Tell what is known of a photo under the present settings, without running its job."""
        stamp = stamp_of(photo.key, self._job(photo.edits), photo.edits)
        return photo.standing if photo.standing.stamp == stamp else Standing(stamp)

    def view(self, photo: Photo) -> View:
        """Return a photo's current outcome."""
        with photo.lock:
            return self._keep(photo, self._view(photo, photo.edits))

    def edit(self, photo: Photo, changes: Changes) -> View:
        """Make a change and return its outcome. If there is an error, the photo stays as it was."""
        with photo.lock:
            view = self._view(photo, self.edits_after(photo, changes))
            if (word := changes.confirm) and word.reference:
                there = (found.reference for found in view.result.objects if shares_place(word, found.outline))
                if word.reference not in there:
                    raise UsageError(f"“{word.reference}” does not fit that part of the photo.")
            return self._keep(photo, view)

    def edits_after(self, photo: Photo, changes: Changes) -> Edits:
        """Return what a photo's edits would be."""
        recipe = self.view(photo).outcome.result.recipe if changes.strength is not None else None
        return photo.edits.after(changes, job=recipe.edit if recipe else self.settings.job)

    def follow(self, photo: Photo, leader: Photo) -> View:
        """Move a photo's sliders so that it looks like `leader`, or raise `OtherSceneError`."""
        led = self.view(leader).result
        if not (led.recipe and settings_of(led)):
            raise UsageError("A series needs the method Auto.")
        recipe = follow(self.source(leader), led.recipe, self.source(photo))
        if recipe is None:
            raise OtherSceneError(f"It shows another scene than {leader.name}.")
        wanted = settings_of(replace(led, recipe=recipe))
        chosen = settings_of(self.view(photo).outcome.variant(0))
        offsets = {name: wanted[name] - value for name, value in chosen.items()}
        return self.edit(photo, Changes(variant=0, offsets=offsets, strength=recipe.strength))

    def _view(self, photo: Photo, edits: Edits) -> View:
        job = self._job(edits)
        key = stamp_of(photo.key, job)
        outcome = self._caches.outcomes.get(key)
        if outcome is None:
            outcome = job.run(self._client, self.source(photo))
            outcome = replace(outcome, result=outcome.result.without_pixels())
            self._caches.outcomes.put(key, outcome, max(1, len(outcome.result.objects)))
        return View(job, edits, outcome, stamp_of(photo.key, job, edits))

    def _keep(self, photo: Photo, view: View) -> View:
        result = view.result
        state = "doubtful" if result.doubtful else result.status
        photo.standing = Standing(view.stamp, state, result.status != "no_match", len(result.crops))
        photo.edits = view.edits
        return view

    def _job(self, edits: Edits) -> RestoreJob | EnhanceJob:
        settings = self.settings
        enhance = EnhanceJob(settings.style or None, settings.method, edits.gray, self.revisions["style"])
        if settings.job == "enhance":
            return enhance
        return RestoreJob(
            model=settings.model,
            space=settings.space,
            colorize=settings.colorize,
            pad=settings.pad or None,
            within=settings.within.strip(),
            own=self._references.get(edits.reference or ""),
            confirmed=edits.confirmed,
            instead=enhance if edits.enhance_instead else None,
            revision=self.revisions["library"],
        )

    def _check_room(self, held: int, data: bytes) -> None:
        if held >= MAX_PHOTOS or self._spool.size + len(data) > MAX_BYTES:
            limits = f"{MAX_PHOTOS:,} photos or {MAX_BYTES >> 30} GB"
            raise BatchFullError(f"A batch holds {limits} at most. Download these, and start a new one with the rest.")


def stamp_of(*values: object) -> str:
    """Return a short text that differs whenever the values do."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _opened(data: bytes) -> Source:
    source = open_image(data)
    source.preview(PREVIEW_SIDE)  # finds a damaged file now, and is kept for every later picture
    return source
