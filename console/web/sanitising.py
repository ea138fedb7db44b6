"""Sanitises a cached page for display in a frame, so that it runs nothing, loads nothing and leads nowhere.

The frame's sandbox and Content-Security-Policy already stop scripts and loads. Sanitising also stops links and
DNS prefetches, which they allow, and leaves no broken pictures.
"""

from flask import Response

from ...agents.content import sniffing
from ...agents.content.encodings import decode
from ...agents.content.parsing import parse
from ...schemas.bodies import unpack
from ...schemas.messages import Fetched
from ...schemas.urls import host_of

_REMOVED = (
    "script, link, meta, base, iframe, frame, object, embed, applet, template, source, track, set, animate"
)
_ADDRESSES = (
    "href",
    "src",
    "srcset",
    "action",
    "formaction",
    "poster",
    "background",
    "ping",
    "data",
    "srcdoc",
)
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; frame-ancestors 'self'"
)


def source_of(fetched: Fetched) -> tuple[str, bool]:
    """The response's text, and whether that is HTML."""
    body, content_type = unpack(fetched.body), fetched.header("content-type")
    text, _ = decode(body, content_type, host=host_of(fetched.request.url))
    kind = sniffing.signature_type(body) or sniffing.sniff(text, sniffing.declared_type(content_type))
    if sniffing.signature_type(body) or kind == sniffing.BINARY:
        return f"{len(body):,} bytes of {kind}. `tidecrawl cached URL > FILE` saves them.", False
    return text, kind in (sniffing.HTML, sniffing.XHTML)


def sanitise(html: str) -> str:
    tree = parse(html)
    tree.remove(_REMOVED)
    for node in tree.select("*"):
        for name in list(node.attrs):
            inline = name == "src" and (node.attr(name) or "").startswith("data:image/")
            if name.startswith("on") or (name.rpartition(":")[2] in _ADDRESSES and not inline):
                del node.attrs[name]
        if node.tag == "a":
            node.attrs["data-link"] = ""
    return tree.html + "<style>a[data-link]{text-decoration:underline}</style>"


def sandboxed(text: str, *, html: bool, readable: bool = False) -> Response:
    """`readable` lets the console's own script see into the frame. The page's scripts still do not run."""
    response = Response(text.encode(errors="replace"), mimetype="text/html" if html else "text/plain")
    response.headers["Content-Security-Policy"] = f"sandbox{' allow-same-origin' * readable}; {_POLICY}"
    response.headers["X-DNS-Prefetch-Control"] = "off"
    return response
