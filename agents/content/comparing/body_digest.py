"""The strict comparison: whether a new body may be discarded because no reader could get more from it. Pure.

Two bodies are the same only if all their differences are on a short list: plain comments, `nonce` attributes,
and the tokens that guard forms against forgery. Whatever is not recognised is a difference.
"""

import re
from hashlib import blake2b

from ....schemas.urls import host_of
from ..encodings import decode
from ..sniffing import signature_type

_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+"""
_RAW_TEXT = "script|style|textarea|title|xmp|iframe|noembed|noframes"
# Every tag is matched, so that a comment or a tag is never seen inside an attribute, a script or CDATA.
_MARKUP = re.compile(
    r"<!--(?:-?>|(?P<comment>.*?)(?:--!?>|\Z))"
    r"|<!\[CDATA\[.*?(?:\]\]>|\Z)|<plaintext.*|<[!?][^>]*+"
    rf"|(?P<opening><(?P<raw>{_RAW_TEXT})(?=[\s/>]){_ATTRIBUTES})(?P<content>.*?(?:</(?P=raw)[\s/>]|\Z))"
    rf"|(?P<tag></?[a-z]{_ATTRIBUTES})",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""", re.ASCII)
_MAY_HOLD_A_TOKEN = re.compile(r"^<(?:input|meta)[\s/]|nonce", re.IGNORECASE)
# Pages keep whole tables and JSON in comments, for their scripts to show.
_DATA = re.compile(r'[<{"]')
_FORM_TOKEN = re.compile(
    r"[cx]srf|(?:^|[_-]|wp)nonce$|^(?:_?token|authenticity_token|__requestverificationtoken"
    r"|form_(?:key|token|build_id)|__viewstate|__eventvalidation|javax\.faces\.viewstate)$|\[_token\]$",
    re.IGNORECASE,
)
_HTML = re.compile(r"\s*text/html\s*(?:;[^,]*)?", re.IGNORECASE)


def _tag_without_tokens(tag: str) -> str:
    if not _MAY_HOLD_A_TOKEN.search(tag):
        return tag
    element, *attributes = _ATTRIBUTE.finditer(tag)
    values = {each[1].lower(): (each[2] or "").strip("\"'") for each in reversed(attributes)}
    blanked = {"nonce"}
    if _FORM_TOKEN.search(values.get("name", "")) and not values.keys() & {"itemprop", "property"}:
        if element[1].lower() == "<meta":
            blanked.add("content")
        elif element[1].lower() == "<input" and values.get("type", "").lower() == "hidden":
            blanked.add("value")
    return _ATTRIBUTE.sub(lambda each: each[1] if each[1].lower() in blanked else each[0], tag)


def _without_tokens(markup: re.Match[str]) -> str:
    if markup["tag"]:
        return _tag_without_tokens(markup["tag"])
    if markup["opening"]:
        return _tag_without_tokens(markup["opening"]) + markup["content"]
    is_plain_comment = markup["comment"] is not None and not _DATA.search(markup["comment"])
    return "<!---->" if is_plain_comment and markup[0].endswith("-->") else markup[0]


def strict_digest(url: str, body: bytes, headers: list[tuple[str, str]]) -> bytes:
    """`headers` are those that stages read. In anything but HTML, every byte counts."""
    content_type = ", ".join(value for name, value in headers if name == "content-type")
    encoding = ""
    if _HTML.fullmatch(content_type) and b"\0" not in body[:1000] and not signature_type(body):
        source, encoding = decode(body, content_type, host=host_of(url))
        body = _MARKUP.sub(_without_tokens, source).encode(errors="surrogatepass")
    return blake2b(repr((headers, encoding)).encode() + body, digest_size=16).digest()
