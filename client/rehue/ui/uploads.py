"""How routes take in a body: within a limit, and only so many at once."""

from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import TypeAdapter, ValidationError
from starlette.formparsers import MultiPartException, MultiPartParser

from rehue.batch.inputs.catalog import MAX_CATALOG_BYTES
from rehue.ui.workspace import TheWorkspace
from rehue_shared.errors import TooLargeError, UsageError
from rehue_shared.limits import MAX_REFERENCE_BYTES
from rehue_shared.web import read_body

MAX_UPLOAD_BYTES = 192 * 2**20  # a 48 MP TIFF fits
MAX_JSON_BYTES = 64 * 2**10
MAX_FORM_PHOTOS = 100
PHOTO_FIELD = "photo"

Parsed = TypeVar("Parsed")


def _file_body(limit: int) -> Any:
    async def take_turn(request: Request, workspace: TheWorkspace) -> AsyncIterator[bytes]:
        async with workspace.turns:  # a request that waits here has not been read, so it takes no memory
            try:
                body = await read_body(request, limit)
            except TooLargeError:
                raise TooLargeError(f"The file is over the limit of {limit >> 20} MB. Save a smaller copy.") from None
            yield body

    return Depends(take_turn)


PhotoBody = Annotated[bytes, _file_body(MAX_UPLOAD_BYTES)]
ReferenceBody = Annotated[bytes, _file_body(MAX_REFERENCE_BYTES)]
CatalogBody = Annotated[bytes, _file_body(MAX_CATALOG_BYTES)]


def json_body(kind: type[Parsed]) -> Any:
    """Return a dependency that reads JSON. FastAPI's own would read a body of any size."""
    adapter = TypeAdapter(kind)

    async def parse(request: Request) -> Parsed:
        try:
            return adapter.validate_json(await read_body(request, MAX_JSON_BYTES))
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"That is not valid ({'.'.join(map(str, fault['loc']))}). {fault['msg']}.") from None

    return Depends(parse)


@dataclass(frozen=True)
class Submission:
    """What an app has sent."""

    photos: list[tuple[str, bytes]]
    """At least one file, each with its name."""
    options: list[tuple[str, str]]
    """From the query, and then from the form."""


async def _submission(request: Request, body: PhotoBody) -> Submission:
    options = [(name, value) for name, value in request.query_params.multi_items() if name != "secret"]
    if not request.headers.get("content-type", "").lower().startswith("multipart/"):
        return Submission([(PHOTO_FIELD, body)], options)

    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    parser = MultiPartParser(request.headers, stream(), max_files=MAX_FORM_PHOTOS)
    parser.spool_max_size = MAX_UPLOAD_BYTES  # so that no photo is written to disk
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise UsageError(f"The form cannot be read. {error.message}") from None
    try:
        files = [(name, part) for name, part in form.multi_items() if not isinstance(part, str)]
        if {name for name, _ in files} != {PHOTO_FIELD}:
            raise UsageError(f"A form must have its file in the field {PHOTO_FIELD!r}: curl -F {PHOTO_FIELD}=@a.jpg")
        texts = [(name, part) for name, part in form.multi_items() if isinstance(part, str)]
        return Submission([(part.filename or name, await part.read()) for name, part in files], options + texts)
    finally:
        await form.close()


TheSubmission = Annotated[Submission, Depends(_submission)]
