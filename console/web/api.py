"""The JSON API: submits URLs as a job, shows jobs, and pauses, resumes or cancels one."""

from flask import Blueprint, abort, request
from werkzeug import Response
from werkzeug.routing import PathConverter

from ...agents.admission.submissions import parse_json
from ...schemas.errors import InputError, MessageError
from .. import submitting
from ..jobs import listing, orders
from .backend import backend
from .openapi import ORDERS, Submitted, description
from .responses import API, as_json


class _JobName(PathConverter):
    """A name may begin with a slash. Werkzeug's `path` would redirect it to the job that is named without one."""

    regex = ".+?"
    part_isolating = False


blueprint = Blueprint("api", __name__, url_prefix=API)
blueprint.record_once(lambda state: state.app.url_map.converters.update(job=_JobName))


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return as_json(description())


@blueprint.get("/jobs")
def list_jobs() -> Response:
    with backend().job_tracker() as tracker:
        return as_json({"jobs": listing.statuses(tracker)})


@blueprint.post("/jobs")
def submit() -> Response:
    if not request.is_json:
        abort(415, "Send JSON, with `Content-Type: application/json`.")
    try:
        body = parse_json(request.get_data())
    except MessageError as error:
        raise InputError(str(error)) from None
    if not isinstance(body, dict) or not isinstance(urls := body.pop("urls", None), list) or not urls:
        raise InputError('send an object with a list of URLs, such as {"urls": ["https://example.com/"]}')
    job = submitting.submit_job(backend().settings, urls, body)
    return as_json(Submitted(job=job, submitted=len(urls)), 202)


@blueprint.get("/jobs/<job:name>")
def show_job(name: str) -> Response:
    with backend().job_tracker() as tracker:
        return as_json(listing.status_of(tracker, name))


@blueprint.post(f"/jobs/<job:name>/<any({', '.join(ORDERS)}):order>")
def give_order(name: str, order: str) -> Response:
    with backend().job_tracker() as tracker:
        orders.give_order(tracker, name, ORDERS[order])
        return as_json(listing.status_of(tracker, name))
