"""The messages from which the sink makes a submitted URL's result."""

from msgspec.structs import replace

from tests.support.store_samples import NOON, URL, outcome
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.schemas.dead_letters import Dead
from tidecrawl.schemas.messages import Answer, Copy, Outcome, Tally
from tidecrawl.schemas.output.pages import Page


def copy_of(fetch_id):
    return Copy(fetch_id=fetch_id, at=NOON, partition=0, offset=0)


def ended(request_id, result, **fields):
    usual = {"request_id": request_id, "is_submitted": True, "job": "j", "meta": {"of": request_id}}
    return outcome(f"{request_id}:{result}", result, **usual | fields)


def fetched(request_id, fetch_id, **fields):
    return ended(request_id, "fetched", status=200, copy=copy_of(fetch_id), **fields)


def duplicate(request_id, fetch_id, **fields):
    return ended(request_id, "duplicate", answer=Answer(copy=copy_of(fetch_id), status=200), **fields)


def unread(fetch_id, reason="no_text", url=URL, **fields):
    return outcome(f"first:unread:{fetch_id}", "unread", url, request_id="first", reason=reason, **fields)


def script_redirect(request_id, fetch_id, target):
    id = f"{request_id}:redirected:{fetch_id}"
    return replace(outcome(id, "redirected", request_id=request_id, reason="script"), final_url=target)


def batch_of(*messages):
    kinds = {"pages": Page, "outcomes": Outcome, "tallies": Tally, "dead": Dead}
    return Batch(**{name: [each for each in messages if type(each) is kind] for name, kind in kinds.items()})
