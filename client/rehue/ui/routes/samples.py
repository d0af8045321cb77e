"""The sample photos. The page fetches one as a file, and then treats it like any other."""

from functools import cache
from typing import Literal

from fastapi import APIRouter, Response

from rehue.demo.samples import SAMPLES, Sample
from rehue_shared.errors import NotFoundError
from rehue_shared.images import encode_pixels, open_image

THUMBNAIL_SIDE = 480

Part = Literal["photo", "thumbnail", "reference"]

router = APIRouter(prefix="/samples")


@router.get("")
def list_samples() -> list[dict[str, str]]:
    return [{"name": sample.name, "job": sample.job, "reference": sample.reference_name} for sample in SAMPLES]


@router.get("/{name}/{part}")
def sample_file(name: str, part: Part) -> Response:
    for sample in SAMPLES:
        if sample.name == name:
            return Response(_file(sample, part), media_type="image/jpeg" if part != "reference" else None)
    raise NotFoundError(f"There is no sample named {name!r}. Reload the page.")


@cache
def _file(sample: Sample, part: Part) -> bytes:
    match part:
        case "photo":
            return sample.photo()
        case "reference":
            return sample.reference()
        case "thumbnail":
            return encode_pixels(open_image(_file(sample, "photo")).preview(THUMBNAIL_SIDE).pixels, "jpg")
