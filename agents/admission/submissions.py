"""Turns JSON, as any producer or file may spell it, into a Submission."""

import logging
from functools import cache
from typing import Any

import msgspec

from ...schemas.errors import InputError, MessageError
from ...schemas.messages import FORMAT, Submission
from ...schemas.policy.jobs import job_name
from .unknown_fields import unknown_fields

# Fractions stay as written, so that a price of 1.10 in `meta` does not become 1.1.
_DECODER = msgspec.json.Decoder(float_hook=str)

log = logging.getLogger(__name__)


def is_secret_field(name: str) -> bool:
    """Whether a line's field holds headers or cookies, which are ignored. The first such field is warned of."""
    if is_secret := name.lower() in ("headers", "cookies"):
        _warn_of_secret_fields()
    return is_secret


@cache
def _warn_of_secret_fields() -> None:
    log.warning(
        "a URL came with `headers` or `cookies`, which are ignored: "
        "put them under [[credential]] in the config file, or use --header"
    )


def parse_json(text: str | bytes) -> Any:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise MessageError("not usable JSON: it is nested too deeply") from None
    except (msgspec.DecodeError, ValueError) as error:
        raise MessageError(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None


def meta_text(value: Any) -> Any:
    """A number or boolean as JSON spells it; anything else as it is."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | float) else value


def to_submission(document: Any) -> Submission:
    """Takes a parsed JSON string or object. Raises MessageError."""
    if isinstance(document, str):
        return Submission(url=document)
    if not isinstance(document, dict):
        raise MessageError('neither a URL nor an object: write {"url": "https://…"}')
    fields = {
        name: value for name, value in document.items() if value is not None and not is_secret_field(name)
    }
    # Checked first, since a newer format may give the other fields other types.
    if isinstance(version := fields.get("v"), int) and version > FORMAT:
        raise MessageError(f"format {version} is newer than this tidecrawl reads ({FORMAT}): upgrade it")
    if isinstance(meta := fields.get("meta"), dict):
        fields["meta"] = {name: meta_text(value) for name, value in meta.items() if value is not None}
    if type(fields.get("job")) in (int, float):
        fields["job"] = str(fields["job"])
    if unknown := unknown_fields(document):
        fields["ignored_fields"] = unknown
    try:
        submission = msgspec.convert(fields, Submission, strict=False)
        submission.job = submission.job and job_name(submission.job)
    except (msgspec.ValidationError, InputError) as error:
        raise MessageError(f"wrong field: {error}") from None
    if not 1 <= submission.v <= FORMAT:
        raise MessageError(f"wrong field: `v` must be {FORMAT}, or left out")
    return submission
