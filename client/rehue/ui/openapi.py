"""The OpenAPI description of the routes for apps. Their options come from the classes that read them."""

from functools import cache
from typing import Any

from rehue.ui.access import HEALTH_PATH
from rehue.ui.parameters import EnhanceParameters, Parameters, RestoreParameters
from rehue.ui.uploads import MAX_UPLOAD_BYTES, PHOTO_FIELD
from rehue_shared import __version__
from rehue_shared.wire.problem import PROBLEM_JSON, Problem

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_FILE = {"type": "string", "format": "binary"}
_HEADERS = {
    "Rehue-Status": "restored, enhanced, unchanged or no_match.",
    "Rehue-Reference": "The main object's reference, percent-encoded.",
    "Rehue-Report": "The report as one line of JSON. Where it is too long, a part of it, with `truncated`.",
    "Rehue-Suffix": "The usual end of the file's name, such as .jpg.",
    "Rehue-Dropped": "A JSON list of what the file lost of the photo's.",
}


@cache
def describe_api() -> Json:
    """Return the document."""
    schemas = {"Problem": Problem.model_json_schema(), **_report_schemas()}
    paths: Json = {}
    for job, options, summary in (
        ("restore", RestoreParameters, "Name the known objects in a photo, and undo the light that they were shot in"),
        ("enhance", EnhanceParameters, "Make a photo look its best"),
    ):
        fields, choices = _option_schemas(options)
        schemas |= choices
        paths[f"/api/{job}"] = {"post": {"operationId": job, "summary": summary, **_operation(fields)}}
    healthy = {"200": {"description": "The process answers."}}
    paths[HEALTH_PATH] = {"get": {"operationId": "health", "security": [], "responses": healthy}}
    secret = {"type": "http", "scheme": "bearer", "description": "Needed where `rehue ui` has a secret."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "rehue for apps", "version": __version__},
        "security": [{"secret": []}, {}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"secret": secret}},
    }


def _option_schemas(options: type[Parameters]) -> tuple[Json, Json]:
    """Return each option's schema by its name, and the enumerations that those refer to. An option is never null."""
    schema = options.model_json_schema(ref_template=_SCHEMAS + "{model}")
    fields = {}
    for name, field in schema["properties"].items():
        kind = field.pop("anyOf", [{}])[0]
        fields[name.replace("_", "-")] = kind | {key: value for key, value in field.items() if value is not None}
    return fields, schema["$defs"]


def _operation(fields: Json) -> Json:
    photo = {"oneOf": [_FILE, _list(_FILE)]} if "series" in fields else _FILE
    form = {"type": "object", "required": [PHOTO_FIELD], "properties": {PHOTO_FIELD: photo, **fields}}
    report = _named("Report")
    recipe = {"type": "object", "required": ["format"], "properties": {"format": {"const": "rehue-recipe"}}}
    files = {kind: {"schema": _FILE} for kind in ("image/*", "application/zip", "text/plain")}
    problem = {"content": {PROBLEM_JSON: {"schema": _named("Problem")}}}
    return {
        "parameters": [
            {"name": name, "in": "query", "description": field["description"], "schema": field}
            for name, field in fields.items()
        ],
        "requestBody": {
            "description": f"The photo, or a form that may hold options too. {MAX_UPLOAD_BYTES >> 20} MiB at most.",
            "required": True,
            "content": {"multipart/form-data": {"schema": form}, "application/octet-stream": {"schema": _FILE}},
        },
        "responses": {
            "200": {
                "description": "What `output` asks for.",
                "headers": {name: {"description": text, "schema": _of("string")} for name, text in _HEADERS.items()},
                "content": files | {"application/json": {"schema": {"oneOf": [report, _list(report), recipe]}}},
            },
            "422": {"description": "No picture could be read, or nothing matched: urn:rehue:no-match.", **problem},
            "default": {"description": "`detail` names the cause.", **problem},
        },
    }


def _report_schemas() -> Json:
    candidate = {
        "reference": _of("string", "Its name in the library."),
        "sha256": _of("string", "The hash of the reference's file."),
        "confidence": _of("number", "0 to 1."),
        "outline": _list(_list(_of("number"))) | {"description": "Four corners, as fractions of the upright photo."},
    }
    found = {
        "number": _of("integer", "Its place in reading order, from 1."),
        "shape": {"enum": ["flat", "solid", "scene"]},
        "fields": _mapping(_of("string")) | {"description": "The reference's columns in the catalog."},
        "inliers": _of("integer", "Features that agree."),
        "coverage": _of("number", "The share of the reference that they cover."),
        "glare": _of("number", "The share of the object that is blown out."),
    }
    place = {"place": _of("integer", "Candidates for one place share it, with the `number` of any object there.")}
    counts = ("requests", "bytes_up", "bytes_down", "headers_up", "headers_down", "photo_bytes", "result_bytes")
    report = {
        "status": {"enum": ["restored", "enhanced", "unchanged", "no_match"]},
        "reference": {"type": ["string", "null"], "description": "The main object's."},
        "message": _of("string", "For a person."),
        "objects": _list(_named("FoundObject")),
        "candidates": _list(_named("Candidate")),
        "parameters": _of("object", "An enhancement's settings."),
        **{name: _of("integer", "Of the meter, which counts from this process to the server.") for name in counts},
        "parts_up": _mapping(_of("integer")),
        "parts_down": _mapping(_of("integer")),
        "link": _of("object", "The estimates for the option `link`."),
    }
    return {
        "Candidate": {"type": "object", "required": list(candidate), "properties": candidate | place},
        "FoundObject": {"type": "object", "required": list(candidate | found), "properties": candidate | found},
        "Report": {"type": "object", "required": ["status", "reference", "message"], "properties": report},
    }


def _of(kind: str, description: str = "") -> Json:
    return {"type": kind} | ({"description": description} if description else {})


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _mapping(values: Json) -> Json:
    return {"type": "object", "additionalProperties": values}


def _named(schema: str) -> Json:
    return {"$ref": _SCHEMAS + schema}
