"""Decides what becomes of each line of a message on `urls`. Pure: the same message gives the same result."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from ...schemas.admitted import Login
from ...schemas.credentials import without_credentials
from ...schemas.errors import MessageError, UrlError
from ...schemas.messages import MAX_META_BYTES, Lineage, Outcome, Purpose, Request, Result, Submission, Walk
from ...schemas.outcomes import moment, outcome_of
from ...schemas.policy.calls import checked_call
from ...schemas.policy.walks import checked_scope, is_within, scope_of
from ...schemas.urls import credentials_of, login_name, normalise, origin_of, try_normalise
from .salvage import salvage, shown_url, usable_meta
from .submissions import parse_json, to_submission

MAX_LINEAGE_BYTES = 512 * 1024
MAX_CHAIN = 128
MAX_ID_LENGTH = 1024
MAX_REPLY_LENGTH = 16_384

# Reasons for a drop that are the producer's mistake, and so also go to `dead`.
_BAD_URL = frozenset({"invalid_url", "unsupported_scheme", "url_too_long"})
_BAD_FIELD = frozenset({"meta_too_large", "bad_lineage", "invalid_scope"})

_NOT_FOR_A_HEADER = re.compile(r"[^\t\x20-\x7e\x80-\xff]")
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_DOCUMENT = msgspec.json.Decoder(msgspec.Raw)
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)


class BadLine(NamedTuple):
    id: str
    value: bytes
    reason: str


Line = Request | Login | Outcome | BadLine


def read_message(value: bytes, place: str, at: float) -> Iterator[Line]:
    """`place` names the message (partition and offset); `at` is when it reached the topic."""
    index = -1
    for index, line in enumerate(lines_of(value)):
        yield from _read_line(line, f"{place}-{index}", at)
    if index < 0:
        yield BadLine(f"{place}-0", value, "the message is empty: send a URL or a JSON object")


def admit(submission: Submission, id: str, at: float) -> Request | Outcome:
    """The request to queue, or the outcome that says why there is none."""
    decision = _decide(submission, id, at)
    return _addressed(decision, submission) if isinstance(decision, Outcome) else decision


def _addressed(refusal: Outcome, submission: Submission) -> Outcome:
    """A browser waits for each of its assets, however wrong the submission was."""
    if (lineage := submission.tidecrawl) and lineage.purpose is Purpose.ASSET:
        refusal.reply = lineage.reply[:MAX_REPLY_LENGTH]
    return refusal


def _decide(submission: Submission, id: str, at: float) -> Request | Outcome:
    if refusal := submission.refusal:
        return _refused(submission, id, min(refusal.at or at, at), refusal.reason, refusal.detail)
    if submission.meta and len(msgspec.json.encode(submission.meta)) > MAX_META_BYTES:
        detail = f"meta is larger than {MAX_META_BYTES:,} bytes: send a key to the data instead"
        return _refused(submission, id, at, "meta_too_large", detail)
    request = Request(
        id=id,
        url=submission.url,
        at=at,
        priority=submission.priority,
        depth=submission.depth,
        force=submission.force,
        refresh=submission.refresh,
        ttl=submission.ttl,
        meta=submission.meta,
        job=submission.job,
        recrawl=submission.recrawl,
        ignored_fields=submission.ignored_fields,
    )
    if submission.tidecrawl is None:
        try:
            _begin_walk(request, submission)
        except UrlError as error:
            return _refused(submission, id, at, error.reason, str(error))
    else:
        try:
            _inherit(request, submission.tidecrawl)
        except (MessageError, UrlError) as error:
            return _refused(submission, id, at, "bad_lineage", f"wrong field `tidecrawl`: {error}")
    try:
        url = normalise(submission.url, keep_route=request.purpose is Purpose.PAGE)
    except UrlError as error:
        return _dropped(request, error.reason, str(error))
    if credentials_of(submission.url):
        request.login = login_name(url, request.id)
    if submission.ticket:
        request.login = f"{request.login or origin_of(url) + '/'}~{submission.ticket}"
    submitted = without_credentials(request.submitted_url)
    if request.login and not request.submitted and credentials_of(submitted):
        submitted = url  # they are spelt in a way that only the URL parser understands
    request.url, request.submitted = url, "" if submitted == url else submitted
    if request.purpose is Purpose.ASSET:
        return _admit_asset(request)
    is_redirected_link = request.chain and request.parent and request.purpose is Purpose.PAGE
    if is_redirected_link and not is_within(scope_of(request), url):
        detail = f"a link redirects here, out of {request.scope}"
        return outcome_of(request, Result.DROPPED, "out_of_scope", detail, at=moment(at))
    return request


def _admit_asset(request: Request) -> Request | Outcome:
    try:
        request.call = checked_call(request)
    except MessageError as error:
        return outcome_of(request, Result.DROPPED, "call_refused", str(error), at=moment(request.at))
    request.depth, request.walk, request.recrawl, request.replayed = 0, None, None, False
    return request


def _begin_walk(request: Request, submission: Submission) -> None:
    request.scope = submission.scope and checked_scope(submission.scope)
    if submission.depth or submission.sitemaps:
        walk = Walk(
            id=request.id if submission.max_pages else "",
            max_pages=submission.max_pages,
            keywords=submission.keywords,
            languages=submission.languages,
            sitemaps=submission.sitemaps,
            # Links cannot inherit `force`, or two pages that link to each other would be fetched for ever.
            since=request.at if request.ignores_seen else 0,
            forced=submission.force,
        )
        request.walk = None if walk == Walk() else walk


def lines_of(value: bytes) -> Iterator[bytes]:
    """The non-blank lines; a JSON document that spans lines is one, and so is each element of an array."""
    value = value.removeprefix(BOM_UTF8).strip()
    lines = value.splitlines()
    if len(lines) > 1 and value.startswith((b"{", b"[")):
        with suppress(*_UNREADABLE):
            lines = [bytes(_DOCUMENT.decode(value))]
    for line in lines:
        line = line.removeprefix(BOM_UTF8).strip()
        if line.startswith(b"["):
            try:
                yield from map(bytes, _ARRAY.decode(line))
            except _UNREADABLE:
                yield line
        elif line:
            yield line


def _read_line(line: bytes, id: str, at: float) -> Iterator[Line]:
    try:
        text = line.decode()
    except UnicodeDecodeError as error:
        detail = f"not UTF-8 at byte {error.start}: send the message as UTF-8"
        yield from _bad(line, id, at, "not_utf8", detail)
        return
    if text.startswith(("{", '"', "[")):
        document = None
        try:
            document = parse_json(line)
            submission = to_submission(document)
        except MessageError as error:
            yield from _bad(line, id, at, "invalid_json" if document is None else "wrong_field", str(error))
            return
    else:
        submission = Submission(url=text.strip())
    decision = admit(submission, id, at)
    if isinstance(decision, Outcome):
        # A redirect to mailto: is the server's doing, not a fault in the message.
        is_bad = decision.reason in _BAD_FIELD or (
            decision.reason in _BAD_URL and submission.tidecrawl is None
        )
        if is_bad and not submission.refusal:  # Whoever refused it has reported it.
            yield BadLine(id, line, decision.detail)
    elif credentials := credentials_of(submission.url):
        yield Login(name=decision.login, credentials=credentials)
    yield decision


def _bad(line: bytes, id: str, at: float, reason: str, detail: str) -> Iterator[Outcome | BadLine]:
    yield BadLine(id, line, detail)
    yield _addressed(
        _refused(readable := salvage(line.decode(errors="replace")), id, at, reason, detail), readable
    )


def _inherit(request: Request, lineage: Lineage) -> None:
    """Any producer can write a lineage, so later stages get only what tidecrawl itself could have sent."""
    if lineage.purpose is Purpose.ROBOTS:
        raise MessageError("robots.txt is fetched by the frontier alone")
    if lineage.call and lineage.purpose is not Purpose.ASSET:
        raise MessageError("only an asset has a call")
    if max(len(lineage.id), len(lineage.login)) > MAX_ID_LENGTH:
        raise MessageError(f"its id is longer than {MAX_ID_LENGTH:,} characters")
    if any(not -(2**63) <= number < 2**64 for number in lineage.trail):
        raise MessageError("its trail has a number of over 64 bits")
    if len(lineage.chain) > MAX_CHAIN:
        raise MessageError(f"it has more than {MAX_CHAIN} redirects")
    if len(msgspec.json.encode(lineage)) > MAX_LINEAGE_BYTES:
        raise MessageError(f"it is larger than {MAX_LINEAGE_BYTES:,} bytes")
    request.chain = [normalise(url, keep_route=True) for url in lineage.chain]
    request.cookies = [
        cookie for cookie in lineage.cookies if not _NOT_FOR_A_HEADER.search(cookie.name + cookie.value)
    ]
    request.id = lineage.id or request.id
    request.probe = lineage.probe
    request.internal = lineage.internal
    request.purpose = lineage.purpose
    request.submitted = lineage.submitted
    request.seed = lineage.seed and normalise(lineage.seed, keep_route=True)
    request.scope = lineage.scope
    request.parent = without_credentials(lineage.parent)
    request.login = lineage.login
    request.next_page = lineage.next_page
    request.hops = lineage.hops
    request.reply = lineage.reply
    request.call = lineage.call
    request.walk = lineage.walk
    request.since = min(lineage.since, request.at)
    request.trail = lineage.trail
    request.replayed = lineage.replayed
    request.ignored_fields = request.ignored_fields or lineage.ignored_fields


def _refused(submission: Submission, id: str, at: float, reason: str, detail: str) -> Outcome:
    """A drop that takes from the submission only what its result needs."""
    request = Request(
        id=id,
        url=submission.url,
        at=at,
        meta=usable_meta(submission.meta),
        job=submission.job,
        ignored_fields=submission.ignored_fields,
    )
    if lineage := submission.tidecrawl:
        request.id = lineage.id if 0 < len(lineage.id) <= MAX_ID_LENGTH else id
        request.purpose = Purpose.PAGE if lineage.purpose is Purpose.ROBOTS else lineage.purpose
        request.submitted = shown_url(lineage.submitted)
        request.internal = bool(lineage.parent or lineage.internal or lineage.replayed or lineage.probe)
    return _dropped(request, reason, detail)


def _dropped(request: Request, reason: str, detail: str) -> Outcome:
    if reason in _BAD_URL or not (url := try_normalise(request.url, keep_route=True)):
        shown = shown_url(request.url)
        return Outcome(
            id=f"{request.id}:{Result.DROPPED}",
            at=moment(request.at),
            request_id=request.id,
            url=shown,
            submitted_url=request.submitted or shown,
            final_url=shown,
            host="",
            site="",
            outcome=Result.DROPPED,
            reason=reason,
            detail=detail,
            purpose=request.purpose,
            priority=request.priority,
            depth=request.depth,
            meta=request.meta,
            job=request.job,
            is_submitted=request.is_submitted,
            ignored_fields=request.ignored_fields,
        )
    request = msgspec.structs.replace(request, url=url, submitted=request.submitted_url)
    return outcome_of(request, Result.DROPPED, reason, detail, at=moment(request.at))
