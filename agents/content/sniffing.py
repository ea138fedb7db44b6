"""Decides what kind of thing a body is, after the WHATWG MIME Sniffing Standard."""

import re

HTML = "text/html"
XHTML = "application/xhtml+xml"
TEXT = "text/plain"
XML = "application/xml"
BINARY = "application/octet-stream"

_UNKNOWN = {"unknown/unknown", "application/unknown", "*/*"}
_TYPE = re.compile(r"(?:^|,)\s*([\w!#$%&'*+.^`|~-]{1,80}/[\w!#$%&'*+.^`|~-]{1,80})", re.ASCII)
_SIGNATURES = {
    b"%PDF-": "application/pdf",
    b"%!PS-Adobe-": "application/postscript",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"\x1f\x8b\x08": "application/gzip",
    b"PK\x03\x04": "application/zip",
}
_HEADER = 1445
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
# More tags than the standard's, which is wary of running scripts: here markup must not pass for text.
_TAGS = "html|head|body|title|meta|link|script|style|iframe|h[1-6]|div|font|table|a|b|br|p|main|article|ul"
_OPENS_HTML = re.compile(rf"\s*<(?:!doctype\s+html|!--|(?:{_TAGS})[\s/>])", re.IGNORECASE)
_HAS_HTML = re.compile(r"<(?:!doctype\s+html|html[\s>]|head>|body[\s>])", re.IGNORECASE)
_XML_ROOT = re.compile(r"<([A-Za-z][\w:.-]*)")


def declared_type(content_type: str) -> str:
    """The media type, or empty if it is missing or says nothing. Of several, the last counts."""
    types = [name for name in _TYPE.findall(content_type.lower()) if name not in _UNKNOWN]
    return types[-1] if types else ""


def is_xml(media_type: str) -> bool:
    return media_type in (XML, "text/xml")


def signature_type(body: bytes) -> str:
    return next((name for signature, name in _SIGNATURES.items() if body.startswith(signature)), "")


def sniff(text: str, declared: str) -> str:
    """The type to read decoded text as."""
    start = text[:_HEADER].lstrip("\ufeff")
    opens_html = _OPENS_HTML.match(start)
    # Real pages have stray control characters; compressed or random bytes are about a tenth of them.
    if not opens_html and len(_CONTROL.findall(start)) > max(1, len(start) / 50):
        return BINARY
    if declared in (HTML, XHTML, TEXT):
        return declared
    if declared or start.lstrip().startswith("<?xml"):
        root = _XML_ROOT.search(start)
        return XHTML if root and root[1].lower() == "html" else declared or XML
    return HTML if opens_html or _HAS_HTML.search(start) else TEXT
