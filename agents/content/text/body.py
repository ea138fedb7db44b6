"""What a worker does with one body: unpack, decode, sniff, then read it as HTML or as plain text."""

import logging
import re
import unicodedata
from datetime import UTC, datetime

from msgspec.structs import asdict, replace
from turbohtml import Document

from ....schemas.bodies import pack, unpack
from ....schemas.urls import host_of
from .. import sniffing
from ..comparing.signature import offer_of, signature
from ..directives import robots_directives
from ..documents.reading import read_document, read_text
from ..encodings import decode
from ..main.main_text import main_text
from ..main.placeholders import APP_ROOTS, has_drawing_scripts
from ..metadata.describe import describe
from ..parsing import parse
from ..soft_404.pages import is_soft_404
from .cleaning import clean
from .credentials import hide_linked_credentials, linked_credentials
from .drawn_errors import is_only_an_error
from .language import language_of
from .link_digests import link_digests
from .markdown import markdown_of
from .results import Asked, Content, Need, Unread
from .shells import page_or_shell
from .undrawn import seems_undrawn

_PLAIN = (sniffing.TEXT, sniffing.MARKDOWN)
_READ = (sniffing.HTML, sniffing.XHTML, *_PLAIN)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_MAX_FIELD = 2000
_USUAL = Asked()


def read_body(
    packed: bytes, at: datetime, url: str, content_type: str, language: str, asked: Asked = _USUAL
) -> Content | Unread:
    body = unpack(packed)
    declared = sniffing.declared_type(content_type)
    if kind := sniffing.document_type(body, declared):
        found = read_document(body, kind, at, asked.markdown)
        return found if isinstance(found, Unread) else _document(found, url, language, "", asked)
    claimed = sniffing.text_type(declared)
    if claimed and claimed not in _READ and not sniffing.is_xml(claimed):
        return _unsupported(claimed)
    if actual := sniffing.signature_type(body):
        return Unread("binary", f"the body is {actual}, not {claimed}") if claimed else _unsupported(actual)

    source, encoding = decode(body, content_type, host=url and host_of(url), markup=declared not in _PLAIN)
    kind = sniffing.sniff(source, declared, url)
    if kind == sniffing.BINARY and declared in sniffing.DOCUMENTS:
        return Unread("damaged", f"the body does not begin as {declared} does")
    if kind == sniffing.BINARY:
        return Unread("binary", "the body is binary data, not text")
    if kind not in _READ:
        return _unsupported(kind, Content(encoding=encoding))
    if kind in _PLAIN:
        return _document(read_text(source, kind, url, at, asked.markdown), url, language, encoding, asked)

    page = parse(source, xhtml=kind == sniffing.XHTML)
    offer = offer_of(page)
    meta = [(tag.attr("name") or "", tag.attr("content") or "") for tag in page.select("meta[name]")]
    digests = link_digests(page, url, source if kind == sniffing.HTML else "") if asked.link_digests else []
    content, shell = _read_page(page, url, at, asked)
    content.link_digests = digests
    language = content.language or language
    content = _tidy(content)
    content.encoding = encoding
    headers = [("x-robots-tag", value) for value in asked.robots_tags]
    content.noindex = "noindex" in robots_directives(meta, headers, asked.user_agent)
    content.language = _language(content, language, asked)
    if content.text:
        content.signature = signature(content.title, content.text, offer)
        content.html = source if asked.html else ""
        return content
    if shell:
        return replace(shell, known=content)
    if asked.rendered:
        return Unread("no_text", "the page was rendered in the browser, and has no text", content)
    return Unread("no_text", "the page has no text" if body else "the body is empty", content)


def _read_page(document: Document, url: str, at: datetime, asked: Asked) -> tuple[Content, Unread | None]:
    """Its language is the declared one. Changes the page."""
    if asked.rendered:
        document.remove("noscript")
    if no_page := _no_page(document, url, asked):
        return no_page
    clean(document)
    main = main_text(document, by_trafilatura=not asked.own_reader)
    found = page_or_shell(document, main)
    main, shell = (main, found) if isinstance(found, Unread) else (found, None)
    is_shell = shell is not None and shell.reason == "needs_browser"
    need = Need.SHELL if is_shell else Need.NONE
    if not (is_shell or asked.rendered) and seems_undrawn(document, main):
        need = Need.SUSPECT
    if is_shell and asked.rendered:
        shell = Unread("no_text", "the page was rendered in the browser, and still has no content")
    elif asked.rendered and not shell and is_only_an_error(main.text):
        shown = " ".join(main.text.split())
        shell = Unread("error_shown", f"the page was rendered in the browser, and shows only {shown!r}")
    content = describe(document, main, url, at)
    content.need = need
    if not shell:
        content.page_type, content.text = main.page_type, main.text
    may_leak = asked.markdown or "@" in f"{content.text}{content.title}{content.author}{content.description}"
    secrets = linked_credentials(document) if may_leak else set()
    if asked.markdown and not shell:
        content.markdown = markdown_of(main.subtree(), document.base_url(url))
    return hide_linked_credentials(content, secrets), shell


def _no_page(document: Document, url: str, asked: Asked) -> tuple[Content, Unread] | None:
    """For a frameset and a "not found" page, whose text is no content."""
    if document.select_one("frameset"):
        unread, need = Unread("frameset", "it only holds frames, which are pages of their own"), Need.NONE
    elif is_soft_404(document, url):
        unread = Unread(
            "soft_404", "the server answered with success, but the page says that it was not found"
        )
        # An app may send this page for every path, and then draw the right one over it.
        is_app = not asked.rendered and document.select_one(APP_ROOTS) and has_drawing_scripts(document)
        need = Need.SHELL if is_app else Need.NONE
    else:
        return None
    title = document.select_one("title")
    return Content(title=title.text if title else "", need=need), unread


def _document(content: Content, url: str, language: str, encoding: str, asked: Asked) -> Content | Unread:
    content = _tidy(content)
    content.encoding = encoding
    headers = [("x-robots-tag", value) for value in asked.robots_tags]
    content.noindex = "noindex" in robots_directives([], headers, asked.user_agent)
    content.language = _language(content, content.language or language, asked)
    if not content.text:
        return Unread("no_text", "the document is empty", content)
    content.link_digests = link_digests(parse(""), url) if asked.link_digests else []
    content.signature = signature(content.title, content.text, "")
    return content


def _language(content: Content, declared: str, asked: Asked) -> str:
    text = f"{content.title}\n{content.text}"
    return language_of(text, declared, content.encoding) if asked.language else ""


def _unsupported(media_type: str, known: Content | None = None) -> Unread:
    return Unread(
        "unsupported_type",
        f"{media_type} is not read, only HTML, PDF, docx, pptx, xlsx, Markdown and text",
        known,
    )


def _tidy(content: Content) -> Content:
    texts = {name: value for name, value in asdict(content).items() if isinstance(value, str)}
    fields = {name: _UNPRINTABLE.sub("", value).strip() for name, value in texts.items()}
    for name in ("title", "author", "description"):
        fields[name] = " ".join(fields[name].split())[:_MAX_FIELD]
    return replace(content, **{name: unicodedata.normalize("NFC", value) for name, value in fields.items()})


def warm_up(language: bool = True) -> None:
    """Loads what the libraries load on first use, so that no page's deadline pays for it."""
    # The parsers log every odd page, with its text; an outcome says what matters.
    logging.disable()
    page = "<title>Tides</title><p class=date>3 March 2020</p><p>潮の満ち引きは一日に二回あります。</p>"
    for body in (page.encode("cp932"), b"<p>The tide comes in twice a day, and goes out as often.</p>"):
        read_body(pack(body), datetime.now(UTC), "https://example.com/", "", "", Asked(language=language))
