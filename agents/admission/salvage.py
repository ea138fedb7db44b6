"""Reads what can be read of a bad line, so that its result can be matched with what was sent."""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from ...schemas.credentials import hide_credentials
from ...schemas.errors import InputError
from ...schemas.messages import MAX_META_BYTES, Lineage, Refusal, Submission
from ...schemas.policy.jobs import job_name
from .unknown_fields import unknown_fields

MAX_SHOWN_LENGTH = 2048

# Fractions stay as written, so that a price of 1.10 does not become 1.1.
_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(decimal_format="number")
_UNREADABLE = (msgspec.MsgspecError, ValueError, ArithmeticError, RecursionError)
_TEXT = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_SCALAR = rf"{_TEXT}|[-\w.+]++"
_URL_FIELD = re.compile(r"""["']url["']\s*:\s*["']([^"']+)""")
_JOB_FIELD = re.compile(rf"""["']job["']\s*:\s*({_TEXT}|\d+(?=\s*[,}}]))""")
_META_FIELD = re.compile(r"""["']meta["']\s*:\s*\{""")
_PAIR = re.compile(rf"[\s,]*+({_TEXT})\s*+:\s*+({_SCALAR}|[\[{{])")
_TEXT_OR_BRACKET = re.compile(rf"{_TEXT}|[\[\]{{}}]")
_OF_ORIGIN = ("id", "purpose", "submitted", "parent", "reply", "replayed", "probe", "internal")


def salvage(text: str) -> Submission:
    """Its URL, job and `meta`, and whose line it is. The URL is empty if it shows none."""
    try:
        document = _DECODER.decode(text)
    except _UNREADABLE:
        document = _fields_in(text)
    if not isinstance(document, dict):
        return Submission(url=document if isinstance(document, str) else "")
    url, meta = document.get("url"), document.get("meta")
    return Submission(
        url=url if isinstance(url, str) else "",
        job=usable_job(document.get("job")),
        meta=usable_meta(meta if isinstance(meta, dict) else {"meta": meta}),
        ignored_fields=unknown_fields(document),
        tidecrawl=_origin(document.get("tidecrawl")),
    )


def refused_line(line: Submission, reason: str, detail: str) -> Submission:
    """What is sent to `urls` in the place of a line that is already known to be bad."""
    return Submission(
        url=shown_url(line.url),
        job=usable_job(line.job),
        meta=usable_meta(line.meta),
        ignored_fields=line.ignored_fields,
        refusal=msgspec.convert({"reason": reason, "detail": hide_credentials(detail)[:2000]}, Refusal),
    )


def shown_url(text: str) -> str:
    shown = hide_credentials(text).encode(errors="replace").decode()
    return shown[:MAX_SHOWN_LENGTH] + "…" * (len(shown) > MAX_SHOWN_LENGTH)


def usable_job(value: Any) -> str:
    if isinstance(value, str | int | Decimal) and not isinstance(value, bool):
        with suppress(InputError):
            return job_name(str(value))
    return ""


def usable_meta(meta: Mapping[str, Any]) -> dict[str, str]:
    """A nested value becomes JSON text, and an entry for which there is no room is left out."""
    kept, room = {}, MAX_META_BYTES - 1
    for name, value in meta.items():
        if value is None:
            continue
        with suppress(*_UNREADABLE):
            text = value if isinstance(value, str) else _ENCODER.encode(value).decode()
            text = hide_credentials(text) if "://" in text else text
            if (size := len(_ENCODER.encode({name: text})) - 1) <= room:
                kept[name], room = text, room - size
    return kept


def _origin(lineage: Any) -> Lineage | None:
    """Says whether the line is a link or a redirect, and so who is owed its result."""
    if not isinstance(lineage, dict):
        return None
    usable = {}
    for name in _OF_ORIGIN:
        with suppress(KeyError, msgspec.ValidationError):
            usable[name] = getattr(msgspec.convert({name: lineage[name]}, Lineage), name)
    return Lineage(**usable)


def _fields_in(text: str) -> dict[str, Any]:
    """Of text that is not JSON. Python's quotes are read too, since printing a dict is a usual mistake."""
    if text[:4].lower() == "http":
        return {"url": text}
    meta = {}
    if start := _META_FIELD.search(text):
        end = start.end()
        # If its brace is missing, the line's other fields follow, and these two hold secrets.
        while (pair := _PAIR.match(text, end)) and pair[1][1:-1].lower() not in ("headers", "cookies"):
            end = _end_of_nested(text, pair.start(2)) if pair[2] in "[{" else pair.end()
            meta[_value(pair[1])] = _value(text[pair.start(2) : end])
        text = text[: start.start()] + text[end:]  # It may have a `url` or a `job` of its own.
    url, job = _URL_FIELD.search(text), _JOB_FIELD.search(text)
    return {"url": url and url[1], "job": job and _value(job[1]), "meta": meta}


def _end_of_nested(text: str, start: int) -> int:
    depth = 0
    for token in _TEXT_OR_BRACKET.finditer(text, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return start + 1


def _value(written: str) -> Any:
    try:
        return _DECODER.decode(written)
    except _UNREADABLE:
        return written[1:-1] if written[0] in "\"'" else written if len(written) > 1 else None
