"""One call a photo, for apps and scripts: the photo goes in, and the result comes out. Nothing is kept."""

from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from rehue.batch.options import parse_settings, parse_spot
from rehue.batch.template import CROP_TEMPLATE, PHOTO_TEMPLATE, NameTemplate
from rehue.client import EnhanceArguments
from rehue.result import Result
from rehue.ui.answers import add_report, archive_response, file_response
from rehue.ui.archive import Entry, write_archive
from rehue.ui.parameters import EnhanceParameters, Parameters, RestoreParameters
from rehue.ui.spool import Spool
from rehue.ui.uploads import Submission, TheSubmission
from rehue.ui.workspace import TheWorkspace
from rehue_shared.errors import OutputError, RehueError, UsageError
from rehue_shared.images import Source, open_image
from rehue_shared.web import problem_response

router = APIRouter()


class NoMatchError(RehueError):
    """No reference was found in the photo, so there is no picture to answer with."""

    status, slug = 422, "no-match"


@router.post("/restore")
def restore(workspace: TheWorkspace, submission: TheSubmission) -> Response:
    options = RestoreParameters.read(submission.options)
    name, photo = _only_photo(submission)
    template = NameTemplate(options.name or CROP_TEMPLATE, has_references=True, each=options.each)
    job = options.model_dump(exclude=Parameters.model_fields.keys() - {"strength"})
    result = workspace.client.restore(photo, **job)
    if not options.each or options.output != "image" or result.status == "no_match":
        return _answer(result, options)
    template.check_fields([result])
    response = _archive([(name, lambda: result)], template, options)
    add_report(response, result.report(options.link))
    return response


@router.post("/enhance")
def enhance(workspace: TheWorkspace, submission: TheSubmission) -> Response:
    options, client = EnhanceParameters.read(submission.options), workspace.client
    job = EnhanceArguments(
        style=options.style,
        method=options.method,
        variants=options.variant,
        strength=options.strength,
        set=parse_settings(options.set),
        gray=parse_spot(options.gray) if options.gray else None,
    )
    if not options.series:
        best = client.enhance(_only_photo(submission)[1], **job)
        return _answer((best, *best.variants)[-1], options)

    if options.output not in ("image", "report"):
        raise UsageError(f"A series has no single {options.output}. Ask for output=image or output=report.")
    template = NameTemplate(options.name or PHOTO_TEMPLATE, has_references=False)
    # Each photo is opened twice, so that only a few are held as pixels at once.
    plans = client.plan_series([client.measure(_opened(*photo), **job) for photo in submission.photos])
    entries = [(name, partial(plan, photo)) for (name, photo), plan in zip(submission.photos, plans, strict=True)]
    if options.output == "report":
        return JSONResponse([result().report(options.link) for _, result in entries])
    return _archive(entries, template, options)


def _only_photo(submission: Submission) -> tuple[str, bytes]:
    if len(submission.photos) > 1:
        raise UsageError("Send one photo a request. Only /api/enhance?series takes several.")
    return submission.photos[0]


def _opened(name: str, photo: bytes) -> Source:
    try:
        return open_image(photo)
    except RehueError as error:
        raise type(error)(f"{name}: {error}") from error


def _answer(result: Result, options: Parameters) -> Response:
    result_bytes = None
    if options.output == "report":
        response: Response = JSONResponse(result.report(options.link))
    elif result.status == "no_match":
        response = problem_response(NoMatchError(result.message))
    else:
        response = file_response(result, options.output, options.encode)
        result_bytes = len(response.body) if options.output == "image" else None
    add_report(response, result.report(options.link, result_bytes=result_bytes))
    return response


def _archive(entries: Sequence[Entry], template: NameTemplate, options: Parameters) -> Response:
    """An app that gets a ZIP takes it to be whole, so one photo's failure fails the request."""
    archive = Spool()
    with archive.writing() as file:
        summary = write_archive(file, entries, template=template, encode=options.encode)
    if summary.failures:
        raise OutputError(": ".join(summary.failures[0]))
    return archive_response(archive, summary.dropped)
