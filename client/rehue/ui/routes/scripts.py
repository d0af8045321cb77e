"""One call a photo: the photo is the request's body, the result the response's, and the report is in its headers."""

import json
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response

from rehue.result import Result
from rehue.ui.answers import file_response
from rehue.ui.options import ScriptEnhancing, ScriptRestoring
from rehue.ui.state import PhotoBody, TheCamera
from rehue_shared.errors import RehueError
from rehue_shared.web import problem_response

router = APIRouter()


class NoMatchError(RehueError):
    """No reference was found in the photo, so there is no picture to answer with."""

    status, slug = 422, "no-match"


@router.post("/enhance")
def enhance(
    camera: TheCamera, options: Annotated[ScriptEnhancing, Depends(ScriptEnhancing.of)], photo: PhotoBody
) -> Response:
    best = camera.client.enhance(
        photo, style=options.style, method=options.method, variants=options.variant, strength=options.strength
    )
    return _answer((best, *best.variants)[-1], options)


@router.post("/restore")
def restore(
    camera: TheCamera, options: Annotated[ScriptRestoring, Depends(ScriptRestoring.of)], photo: PhotoBody
) -> Response:
    result = camera.client.restore(
        photo,
        model=options.model,
        space=options.space,
        rectify=options.rectify,
        margin=options.margin,
        colorize=options.colorize,
        unmatched=options.unmatched,
        strength=options.strength,
    )
    return _answer(result, options)


def _answer(result: Result, options: ScriptEnhancing | ScriptRestoring) -> Response:
    if result.status == "no_match":
        response = problem_response(NoMatchError(result.message))
    else:
        response = file_response(result, options)
    is_picture = result.status != "no_match" and options.output == "image"
    report = result.report(options.link, result_bytes=len(response.body) if is_picture else None)
    response.headers["Rehue-Status"] = result.status
    if result.reference:
        response.headers["Rehue-Reference"] = quote(result.reference)
    response.headers["Rehue-Report"] = json.dumps(report, separators=(",", ":"))  # ASCII, with no line break
    return response
