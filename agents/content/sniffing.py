"""Decides what kind of thing a body is, after the WHATWG MIME Sniffing Standard."""

import re

from ...schemas.policy.file_endings import ending_of

HTML = "text/html"
XHTML = "application/xhtml+xml"
TEXT = "text/plain"
XML = "application/xml"
BINARY = "application/octet-stream"
MARKDOWN = "text/markdown"
PDF = "application/pdf"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
OLE = "application/x-ole-storage"  # doc, ppt and xls, and the wrapper of an encrypted docx, pptx or xlsx
DOCUMENTS = (PDF, DOCX, PPTX, XLSX)

_UNKNOWN = {"unknown/unknown", "application/unknown", "*/*"}
# These tell a browser to save the body, and say nothing of what it is.
_DOWNLOAD = re.compile(
    r"(?:application|binary)/(?:x-)?(?:octet-?stream|(?:force-?|ms)?download|binary|save-as)"
)
_ALIASES = {"text/x-markdown": MARKDOWN, "text/x-web-markdown": MARKDOWN, "application/x-pdf": PDF}
_ZIP = "application/zip"
_TYPE = re.compile(r"(?:^|,)\s*([\w!#$%&'*+.^`|~-]{1,80}/[\w!#$%&'*+.^`|~-]{1,80})", re.ASCII)
_SIGNATURES = {
    b"%PDF-": PDF,
    b"%!PS-Adobe-": "application/postscript",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"\x1f\x8b\x08": "application/gzip",
    b"PK\x03\x04": _ZIP,
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": OLE,
}
# A script that serves a PDF may print blank lines or a warning first, which PDF readers allow for.
_LATE_PDF = re.compile(rb"%PDF-\d\.\d\s")
_OFFICE_FOLDERS = {b"word": DOCX, b"ppt": PPTX, b"xl": XLSX}
# A name in a zip file's local header or its directory, so that a file that was cut short is still told.
_OFFICE_PART = re.compile(
    rb"PK(?:\x03\x04.{26}|\x01\x02.{42})(word|ppt|xl)[/\\](?:document\d?|presentation|workbook)\.xml",
    re.DOTALL,
)
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_HEADER = 1445
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
# More tags than the standard's, which is wary of running scripts: here markup must not pass for text.
_TAGS = "html|head|body|title|meta|link|script|style|iframe|h[1-6]|div|font|table|a|b|br|p|main|article|ul"
_OPENS_HTML = re.compile(rf"\s*<(?:!doctype\s+html|!--|(?:{_TAGS})[\s/>])", re.IGNORECASE)
_HAS_HTML = re.compile(r"<(?:!doctype\s+html|html[\s>]|head>|body[\s>])", re.IGNORECASE)
_HEADING = re.compile(r"^#{1,6} \S.*\n\n", re.MULTILINE)
_MARKDOWN_MARK = re.compile(
    r"^```|^\|? ?:?-{3,}:? ?\||\w\]\([^\s)]{1,500}\)|(?<!\S)\*\*\w|^[-*] \S", re.MULTILINE
)
_XML_ROOT = re.compile(r"<([A-Za-z][\w:.-]*)")


def declared_type(content_type: str) -> str:
    """The media type, or empty if it is missing or says nothing. Of several, the last counts."""
    types = [name for name in _TYPE.findall(content_type.lower()) if name not in _UNKNOWN]
    return _ALIASES.get(types[-1], types[-1]) if types else ""


def text_type(declared: str) -> str:
    """What a declared type says of a body that has no signature. An error page is often sent as the file asked for."""
    return "" if declared in DOCUMENTS or _DOWNLOAD.fullmatch(declared) else declared


def is_xml(media_type: str) -> bool:
    return media_type in (XML, "text/xml")


def signature_type(body: bytes) -> str:
    if _LATE_PDF.search(body, 0, 1024) and body[-1024:].rstrip(b"\0 \r\n").endswith(b"%%EOF"):
        return _ZIP if body.startswith(b"PK\x03\x04") else PDF
    return next((name for signature, name in _SIGNATURES.items() if body.startswith(signature)), "")


def document_type(body: bytes, declared: str) -> str:
    """One of DOCUMENTS, or OLE for an encrypted one, whatever is declared. Empty for any other body."""
    actual = signature_type(body)
    if actual == _ZIP:
        if part := _OFFICE_PART.search(body, _directory_of(body)):
            return _OFFICE_FOLDERS[part[1]]
        return declared if declared in (DOCX, PPTX, XLSX) else ""
    if actual == OLE:
        return actual if _ENCRYPTED_PACKAGE in body else ""
    return actual if actual == PDF else ""


def _directory_of(archive: bytes) -> int:
    """Where a zip file's own list of names begins, past any Office file that it holds. 0 if it has lost the list."""
    end = archive.rfind(b"PK\x05\x06", -66_000)
    return max(0, end - int.from_bytes(archive[end + 12 : end + 16], "little")) if end >= 0 else 0


def sniff(text: str, declared: str, url: str = "") -> str:
    """The type to read decoded text as."""
    start, declared = text[:_HEADER].lstrip("\ufeff"), text_type(declared)
    opens_html = _OPENS_HTML.match(start)
    # Real pages have stray control characters; compressed or random bytes are about a tenth of them.
    if not opens_html and len(_CONTROL.findall(start)) > max(1, len(start) / 50):
        return BINARY
    if declared in ("", TEXT, HTML) and _is_markdown(text, declared, url):
        return MARKDOWN
    if declared in (HTML, XHTML, TEXT, MARKDOWN):
        return declared
    if declared or start.lstrip().startswith("<?xml"):
        root = _XML_ROOT.search(start)
        return XHTML if root and root[1].lower() == "html" else declared or XML
    return HTML if opens_html or _HAS_HTML.search(start) else TEXT


def _is_markdown(text: str, declared: str, url: str) -> bool:
    """By its URL's ending, or by a heading with one more mark. A site may serve `README.md` as a real web page."""
    start, ending = re.sub(r"\r\n?", "\n", text[: 4 * _HEADER].lstrip("\ufeff")), ending_of(url)
    is_named = ending in ("md", "markdown")
    # In source code and configuration, a comment looks like a heading.
    if not is_named and ending not in ("", "txt"):
        return False
    if declared != TEXT and _OPENS_HTML.match(start) and (declared or not is_named):
        return False
    if declared != TEXT and (
        _HAS_HTML.search(start) or (declared and "</" in start) or start.startswith("<?xml")
    ):
        return False
    return is_named or bool(
        _HEADING.search(start) and _MARKDOWN_MARK.search(start) and not start.startswith("#!")
    )
