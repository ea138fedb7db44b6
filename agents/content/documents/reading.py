"""Hands a document to the reader of its format, and makes a page's fields of what that gives.

Each reader is imported on first use, so that a worker that meets only HTML never loads their libraries.
"""

import re
from datetime import datetime

from .. import sniffing
from ..text.results import Content, Unread
from . import properties
from .blocks import escaped
from .results import Reading, Refused

_LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c\x85]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LINKED_CREDENTIALS = re.compile(r"(\]\(<?[a-z]+://)[^/\\?#\s)]+@")


def read_document(body: bytes, kind: str, at: datetime, markdown: bool) -> Content | Unread:
    """`kind` is what `sniffing.document_type` says. The content's language is the declared one."""
    if kind == sniffing.OLE:
        return Unread("encrypted", "the Office file needs a password")
    try:
        if kind == sniffing.PDF:
            from .pdf import read_pdf

            reading = read_pdf(body, markdown)
        else:
            from .office import read_office

            reading = read_office(body, kind, markdown)
    except Refused as refusal:
        return Unread(refusal.reason, refusal.detail)
    return _content(reading, at)


def read_text(source: str, kind: str, url: str, at: datetime, markdown: bool) -> Content:
    """`kind` is Markdown or plain text."""
    source = _LINE_BREAK.sub("\n", _COLOUR_CODE.sub("", source.lstrip("\ufeff")))
    if kind == sniffing.MARKDOWN:
        from .markdown_files import read_markdown

        reading = read_markdown(source, url, markdown)
    else:
        reading = Reading(text=source, markdown=_as_markdown(source) if markdown else "")
    return _content(reading, at)


def _as_markdown(text: str) -> str:
    return "\n".join(map(escaped, text.split("\n")))


def _content(reading: Reading, at: datetime) -> Content:
    return Content(
        title=properties.title_of(reading),
        text=reading.text,
        markdown=_LINKED_CREDENTIALS.sub(r"\1", reading.markdown),
        author=properties.author_of(reading),
        description=reading.description,
        date=properties.date_of(reading, at),
        language=reading.language,
        page_type="document",
    )
