"""What the reader of each format gives or raises, and the limits that they hold to."""

from msgspec import Struct

MAX_PAGES = 2000  # of a PDF, or slides of a presentation
MAX_UNPACKED = 50 << 20  # bytes of XML in an Office file


class Reading(Struct, kw_only=True):
    text: str
    markdown: str = ""
    heading: str = ""  # the one that opens the text
    # The rest is what the file's properties say, unchecked.
    title: str = ""
    author: str = ""
    description: str = ""
    date: str = ""
    language: str = ""


class Refused(Exception):
    """The document gives no page. `reason` names the outcome."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


def check_pages(count: int, unit: str) -> None:
    if count > MAX_PAGES:
        raise Refused("too_many_pages", f"it has {count:,} {unit}, and the limit is {MAX_PAGES:,}")
