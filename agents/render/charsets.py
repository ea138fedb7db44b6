"""Names the encoding of a script or a frame that names none.

A browser would take the page's, but Chromium is given every page in UTF-8.
"""

from dataclasses import replace

from ...infra.browser.messages import Answer, Kind
from ..content.encodings import decode


def with_charset(answer: Answer, kind: Kind, page_encoding: str) -> Answer:
    """Valid UTF-8 is left alone, since the tag that asked for it may say so."""
    content_type = next((value for name, value in answer.headers if name == "content-type"), "")
    is_unlabelled = content_type and "charset" not in content_type.lower()
    if kind not in ("script", "frame") or not is_unlabelled or _is_utf_8(answer.body):
        return answer
    encoding = decode(answer.body).encoding if kind == "frame" else page_encoding
    if encoding.startswith("utf-"):
        return answer
    others = [header for header in answer.headers if header[0] != "content-type"]
    return replace(answer, headers=[*others, ("content-type", f"{content_type}; charset={encoding}")])


def _is_utf_8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
