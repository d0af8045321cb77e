"""How the OpenAPI description tells of bodies that FastAPI does not parse or build itself."""

from typing import Any

from fastapi import Response

BINARY = "application/octet-stream"
JSON = "application/json"


class BinaryResponse(Response):
    """Bytes of one of rehue's own formats, or a file as it was added."""

    media_type = BINARY


def binary_content(media_type: str = BINARY) -> dict[str, Any]:
    """Describe a body of bytes."""
    return {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}


def binary_request(what: str, limit: int) -> dict[str, Any]:
    """Return the `openapi_extra` of a route that reads its own body."""
    return {
        "requestBody": {"description": f"{what}, of at most {limit:,} bytes.", "required": True, **binary_content()}
    }
