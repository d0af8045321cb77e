"""The Photo view's routes. The process holds the photo, and the page holds the recipes made for it."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from rehue.client import Client
from rehue.recipe import Recipe
from rehue.restore.messages import LARGE_GLARE
from rehue.result import Result, apply
from rehue.transport.traffic import Link
from rehue.ui.answers import file_response
from rehue.ui.options import Enhancing, Output, PageRestoring
from rehue.ui.state import PhotoBody, RecipeBody, TheCamera
from rehue_shared.arrays import Bytes
from rehue_shared.images import Source, encode_pixels, open_image

PREVIEW_SIDE = 1600  # sharp on a laptop's screen, and rendered in a blink
PREVIEW_QUALITY = 90  # from here on, the encoder keeps color at full resolution
VARIANTS = 4  # a row of thumbnails on a phone

router = APIRouter(prefix="/photos")


async def _held(camera: TheCamera, key: str) -> Source:
    return camera.photos.get(key)


Held = Annotated[Source, Depends(_held)]


@router.post("")
def hold(camera: TheCamera, photo: PhotoBody) -> dict[str, Any]:
    source = open_image(photo)
    source.preview(PREVIEW_SIDE)  # kept for every later call, so it counts toward the shelf's capacity
    return {"id": camera.photos.put(source, source.nbytes), "width": source.width, "height": source.height}


@router.delete("/{key}", status_code=204)
async def release(camera: TheCamera, key: str) -> None:
    camera.photos.discard(key)


@router.get("/{key}/preview")
def preview_photo(source: Held) -> Response:
    return _jpeg(source.preview(PREVIEW_SIDE).pixels)


@router.post("/{key}/restore")
def restore(
    camera: TheCamera, source: Held, options: Annotated[PageRestoring, Depends(PageRestoring.of)]
) -> dict[str, Any]:
    settings = options.model_dump(exclude={"reference", "reference_name"})
    if options.reference is None:
        return _outcome(camera.client.restore(source, **settings), camera.client)
    with Client.for_reference(camera.photos.get(options.reference), name=options.reference_name) as client:
        return _outcome(client.restore(source, **settings), client) | {"one_off": options.reference}


@router.post("/{key}/enhance")
def enhance(camera: TheCamera, source: Held, options: Annotated[Enhancing, Depends(Enhancing.of)]) -> dict[str, Any]:
    result = camera.client.enhance(source, style=options.style, method=options.method, variants=VARIANTS)
    return _outcome(result, camera.client)


@router.post("/{key}/preview")
def preview_result(
    source: Held,
    recipe: RecipeBody,
    side: Annotated[int, Query(ge=1, le=PREVIEW_SIDE)] = PREVIEW_SIDE,
    strength: float = 1.0,
) -> Response:
    return _jpeg(apply(Recipe.from_json(recipe), source, strength=strength).preview(side))


@router.post("/{key}/download")
def download(source: Held, options: Annotated[Output, Depends(Output.of)], recipe: RecipeBody) -> Response:
    return file_response(apply(Recipe.from_json(recipe), source), options)


def _jpeg(pixels: Bytes) -> Response:
    return Response(encode_pixels(pixels, "jpg", PREVIEW_QUALITY), media_type="image/jpeg")


def _outcome(result: Result, client: Client) -> dict[str, Any]:
    """Describe a result and its runners-up. With no match, there are no variants at all."""
    variants = (result, *result.variants)
    return {
        "message": result.message,
        "variants": [each.report() | {"recipe": each.recipe.to_json()} for each in variants if each.recipe],
        "glary": any(found.glare >= LARGE_GLARE for found in result.objects),
        "meter": {link: result.traffic.report(link) for link in Link},
        "embedded": client.server is None,
    }
