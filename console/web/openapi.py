"""The OpenAPI description of the JSON API. Its schemas are made from the types that the API itself uses."""

from importlib.metadata import version
from typing import Any

import msgspec

from ...schemas.messages import Submission
from ...schemas.policy.jobs import JobState
from ..jobs.listing import JobStatus
from ..submitting import SHARED_FIELDS
from .responses import API

ORDERS = {"pause": JobState.PAUSED, "resume": JobState.RUNNING, "cancel": JobState.CANCELLED}

Json = dict[str, Any]

_NAME = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}
_FAILURES = {
    "400": "The request is wrong.",
    "401": "`console.token` is missing or wrong.",
    "404": "There is no such job.",
    "503": "Kafka or ClickHouse is away. Try again.",
}


class Submitted(msgspec.Struct):
    """The URLs are in Kafka. Each will have one row in `results`, a bad one too."""

    job: str
    submitted: int


class Jobs(msgspec.Struct):
    jobs: list[JobStatus]


class Error(msgspec.Struct):
    error: str


def _content(schema: str) -> Json:
    return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}}


def _operation(id: str, summary: str, answer: str, status: str = "200") -> Json:
    failures = {code: {"description": text, **_content("Error")} for code, text in _FAILURES.items()}
    responses = {status: {"description": summary, **_content(answer)}, **failures}
    return {"operationId": id, "summary": summary, "responses": responses}


def _schemas() -> Json:
    _, schemas = msgspec.json.schema_components(
        [JobStatus, Jobs, Submitted, Error], ref_template="#/components/schemas/{name}"
    )
    fields = msgspec.json.schema(Submission)["$defs"]["Submission"]["properties"]
    shared = {name: fields[name] for name in SHARED_FIELDS}
    own = {name: schema for name, schema in shared.items() if name != "job"}
    url = {"type": "object", "required": ["url"], "properties": {"url": fields["url"], **own}}
    urls = {"type": "array", "minItems": 1, "items": {"anyOf": [{"type": "string"}, url]}}
    schemas["NewJob"] = {
        "description": "The fields beside `urls` are defaults for each URL. With no `job`, a name is made up.",
        "type": "object",
        "required": ["urls"],
        "properties": {"urls": urls, **shared},
        "additionalProperties": False,
    }
    return schemas


def description() -> Json:
    submit = _operation("submitJob", "Submit URLs, to a new job or an existing one", "Submitted", "202")
    paths: Json = {
        f"{API}/jobs": {
            "get": _operation("listJobs", "Every job, the oldest first", "Jobs"),
            "post": submit | {"requestBody": {"required": True, **_content("NewJob")}},
        },
        f"{API}/jobs/{{name}}": {"parameters": [_NAME], "get": _operation("getJob", "One job", "JobStatus")},
    }
    for order in ORDERS:
        operation = _operation(f"{order}Job", f"{order.capitalize()} a job", "JobStatus")
        paths[f"{API}/jobs/{{name}}/{order}"] = {"parameters": [_NAME], "post": operation}
    return {
        "openapi": "3.1.0",
        "info": {"title": "tidecrawl", "version": version("tidecrawl")},
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "schemas": _schemas(),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
