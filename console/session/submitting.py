"""Submits a program's URLs as lines of the `urls` topic, so that the gate gives even a wrong one its result."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from ...agents.admission.submissions import parse_json, to_submission
from ...schemas.errors import InputError, MessageError
from ...schemas.messages import Submission
from ...schemas.urls import try_normalise, with_scheme
from ...streams.io.submitter import Submitter
from ..exemptions import grant_exemptions
from ..jobs.orders import refuse_if_cancelled
from ..submitting import with_shared_fields
from .session import Session

Url = str | Mapping[str, Any]

_BATCH = 10_000
_ENCODER = msgspec.json.Encoder(enc_hook=str)  # NumPy's numbers and paths go as text, which the gate reads


class _Line(NamedTuple):
    url: str
    value: bytes


def submit_urls(
    session: Session,
    urls: Url | Iterable[Url],
    choices: Submission,
    meta: Mapping[str, object],
    *,
    trusted: bool,
) -> None:
    """Returns once Kafka has them all and the stages are started. A URL's own fields come before `choices`."""
    if hasattr(urls, "columns"):  # A loop over a table would give the names of its columns.
        raise InputError('submit takes no table: pass its column of URLs, or frame.to_dict("records")')
    _check_meta(meta)
    given: Iterable[Any] = (
        urls if isinstance(urls, Iterable) and not isinstance(urls, str | Mapping) else [urls]
    )
    shared = msgspec.to_builtins(choices) | ({"meta": dict(meta)} if meta else {})
    lines: Iterator[_Line] = (_line(each, shared) for each in given)
    if isinstance(given, Collection):  # Then a mistake is found before anything is sent.
        lines = iter(list(lines))
    batch = list(islice(lines, _BATCH))
    settings = session.services(create=True).settings
    refuse_if_cancelled(settings, choices.job)
    with Submitter(settings) as submitter:
        while batch:
            if trusted:
                grant_exemptions(settings, {line.url for line in batch if try_normalise(line.url)})
            session.run_stages()  # This puts the config file's rules in force, so it comes before any URL.
            for line in batch:
                submitter.submit_line(line.url, line.value)
            batch = list(islice(lines, _BATCH))


def _check_meta(meta: Mapping[str, object]) -> None:
    """The gate would drop every URL for it."""
    try:
        to_submission(parse_json(_ENCODER.encode({"url": "", "meta": {**meta}})))
    except (MessageError, TypeError, UnicodeEncodeError) as error:
        raise InputError(f"meta must be a dict of strings, numbers and booleans: {error}") from None


def _line(item: object, shared: dict[str, Any]) -> _Line:
    given = item if isinstance(item, Mapping) else {"url": item}
    own = {name: value for name, value in given.items() if value is not None}
    if not isinstance(url := own.get("url"), str):
        raise InputError(
            f'each URL must be a string, or a dict with one under "url", not {type(url).__name__}'
        )
    if own.get("job", shared["job"]) != shared["job"]:
        raise InputError(f"a URL names the job {own['job']!r}: submit each job's URLs with its name as job=")
    try:
        url.encode()
        url = with_scheme(url)
        return _Line(url, _ENCODER.encode(with_shared_fields(own | {"url": url}, shared)))
    except (UnicodeEncodeError, TypeError) as error:
        raise InputError(f"a URL or one of its fields cannot be written as JSON: {error}") from None
