"""A result as the body of a response: its picture, its recipe or its LUT."""

import json

from fastapi import Response

from rehue.result import Result
from rehue.ui.options import Output
from rehue_shared.errors import OutputError


def file_response(result: Result, options: Output) -> Response:
    """Return the file that `options` ask for. Headers give its usual suffix, and what it lost of the photo's file."""
    result = result.with_strength(options.strength)
    dropped: list[str] = []
    if options.output == "image":
        encoded = result.encode(options.format, options.quality, options.max_size, options.metadata)
        data, media_type, suffix, dropped = (
            encoded.data,
            encoded.format.media_type,
            encoded.format.suffix,
            encoded.dropped,
        )
    elif result.recipe is None:
        raise OutputError(f"There is no {options.output} for a copied photo. {result.message}")
    elif options.output == "recipe":
        data, media_type, suffix = result.recipe.to_json().encode(), "application/json", ".json"
    else:
        data, media_type, suffix = result.recipe.to_cube().encode(), "text/plain", ".cube"
    return Response(data, headers={"Rehue-Suffix": suffix, "Rehue-Dropped": json.dumps(dropped)}, media_type=media_type)
