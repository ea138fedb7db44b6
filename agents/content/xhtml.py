"""Rewrites XHTML as HTML that gives the same elements and text.

An XML parser would refuse a whole page for one stray `&`, and an HTML parser takes `<script/>` to open a script that
swallows the page. No pattern here scans past the next `<` without matching, so the cost is linear.
"""

import re
from html import escape
from xml.sax.saxutils import unescape

_VOID = frozenset(
    {"area", "base", "basefont", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "param"}
    | {"source", "track", "wbr"}
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_ATTRIBUTES = r"""(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+"""
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<\?[^<]*?\?>"
    r"|<!DOCTYPE[^<>\[]*+\[(?:[^<\]]++|<!(?!DOCTYPE))*+\]\s*+>"
    r"|<!\[CDATA\[(?P<data>.*?)\]\]>"
    rf"|(?P<opening><(?P<raw>script|style)(?=[\s>]){_ATTRIBUTES}(?<!/)>)"
    r"(?P<code>(?:[^<]++|<!\[CDATA\[.*?\]\]>|<(?!/(?P=raw)))*+)"
    rf"|<(?P<end>/?)(?P<name>[a-z][^\s/<>\"']*+)(?P<rest>{_ATTRIBUTES})>",
    re.DOTALL | re.IGNORECASE,
)
_PREFIX = re.compile(
    r"""xmlns:([\w.-]{1,40})\s*=\s*["']http://www\.w3\.org/(?:1999/xhtml|1998/Math/MathML|2000/svg)["']"""
)
_QUOTES = {"&quot;": '"', "&apos;": "'"}


def as_html(xhtml: str) -> str:
    prefixes = set(_PREFIX.findall(xhtml))

    def rewritten(match: re.Match[str]) -> str:
        if match["name"]:
            prefix, _, local = match["name"].partition(":")
            return _tag(
                local if local and prefix in prefixes else match["name"], match["rest"], bool(match["end"])
            )
        if match["opening"]:
            return match["opening"] + _code(match["code"])
        if match["data"] is not None:
            return escape(match["data"], quote=False)
        return "<!DOCTYPE html>" if match[0][:3].upper() == "<!D" else ""

    # A CDATA section that never ends is read as markup.
    closed, end, rest = xhtml.rpartition("]]>")
    return _MARKUP.sub(rewritten, closed + end + re.sub(r"(?i)<!\[CDATA\[", "", rest))


def _tag(name: str, rest: str, is_end: bool) -> str:
    if name in _VOID:
        return "" if is_end else f"<{name}{rest}>"
    if is_end:
        return f"</{name}>"
    # In `<a href=/docs/>`, which is not XML, the slash belongs to the value.
    if rest == "/" or (rest.endswith("/") and rest[-2] in "\"' \t\r\n"):
        return f"<{name}{rest[:-1]}></{name}>"
    return f"<{name}{rest}>"


def _code(content: str) -> str:
    """HTML has neither CDATA nor character references in a script, and ends it at the first `</script`."""
    parts = _CDATA.split(content)
    code = "".join(part if at % 2 else unescape(part, _QUOTES) for at, part in enumerate(parts))
    return re.sub(r"(?i)</(?=script|style)", r"<\\/", code)
