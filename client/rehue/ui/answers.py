"""Results as HTTP responses: a file as the body, and as much of the report in the headers as a proxy lets through."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from rehue.rendering import Encoded
from rehue.result import Result
from rehue.ui.spool import Spool
from rehue_shared.errors import OutputError

# nginx has 4 KB for all headers, and we promise 3.5. The page's policy, CORS and a cookie take up to 1.1 of those.
HEADER_BYTES = 2350
DROPPED_BYTES = 600  # of them; with the longest name of a reference, that still leaves room for a short report


def file_response(result: Result, output: str, encode: Callable[[Result], Encoded]) -> Response:
    """Return a result's "image", "recipe" or "lut". Headers give its usual suffix, and what it lost of the photo."""
    dropped: list[str] = []
    if output == "image":
        encoded = encode(result)
        data, dropped = encoded.data, encoded.dropped
        media_type, suffix = encoded.format.media_type, encoded.format.suffix
    elif result.recipe is None:
        raise OutputError(f"There is no {output} for a photo that was not corrected. {result.message}")
    elif output == "recipe":
        data, media_type, suffix = result.recipe.to_json().encode(), "application/json", ".json"
    else:
        data, media_type, suffix = result.recipe.to_cube().encode(), "text/plain", ".cube"
    return Response(data, headers=_file_headers(suffix, dropped), media_type=media_type)


def archive_response(archive: Spool, dropped: list[str]) -> Response:
    """Return a ZIP, a chunk at a time."""
    headers = {"content-length": str(archive.size), "content-disposition": "attachment"}
    headers |= _file_headers(".zip", dropped)
    return StreamingResponse(archive.chunks(), headers=headers, media_type="application/zip")


def add_report(response: Response, report: dict[str, Any]) -> None:
    """Put a report into the headers, within `HEADER_BYTES` for all that are rehue's own."""
    headers = response.headers
    headers["Rehue-Status"] = report["status"]
    if report["reference"]:
        headers["Rehue-Reference"] = quote(report["reference"])
    used = sum(len(f"{name}: {value}\r\n") for name, value in headers.items() if name.startswith("rehue-"))
    headers["Rehue-Report"] = _compact(shortened(report, HEADER_BYTES - used - len("rehue-report: \r\n")))


def shortened(report: dict[str, Any], room: int) -> dict[str, Any]:
    """Return the report if its JSON fits, or else what does of it, marked as `truncated`. Lists lose their ends."""
    if len(_compact(report)) <= room:
        return report
    short: dict[str, Any] = {"truncated": True}
    for key in sorted(report, key=lambda key: (key != "status", isinstance(report[key], list), key == "message")):
        value, left = report[key], room - len(_compact(short | {key: 0})) + 1
        if isinstance(value, list):
            value = _head(value, left)
        if len(_compact(value)) <= left:
            short[key] = value
    return short


def _file_headers(suffix: str, dropped: list[str]) -> dict[str, str]:
    return {"Rehue-Suffix": suffix, "Rehue-Dropped": _compact(_head(dropped, DROPPED_BYTES))}


def _head(items: list[Any], room: int) -> list[Any]:
    """Return as many of the first items as fit into `room` bytes of JSON."""
    head: list[Any] = []
    for item in items:
        if len(_compact([*head, item])) > room:
            break
        head.append(item)
    return head


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"))  # ASCII, with no line break
