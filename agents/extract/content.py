"""What a worker answers. It stands apart so that the parent can read it without importing the parsers."""

from msgspec import Struct


class Content(Struct, kw_only=True):
    title: str = ""
    text: str = ""
    encoding: str = ""
    language: str = ""
    date: str = ""
    author: str = ""
    description: str = ""
    canonical_url: str = ""
    signature: str = ""


class Unread(Struct):
    """Why a body gave no text, with what was learnt of it nevertheless."""

    reason: str
    detail: str
    known: Content | None = None
