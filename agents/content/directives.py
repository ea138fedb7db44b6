"""What a page asks of robots, in its `robots` meta tags and X-Robots-Tag headers."""

import re
from collections.abc import Iterable, Iterator

from .product_token import product_token

# A colon after one of these brings a value. After any other word, that word is a robot's name.
_VALUED = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_LABEL = re.compile(r"\s*([a-z][\w./-]*|\*)\s*:")
_WORD = re.compile(r"[a-z][a-z_-]*")
_PLAIN = frozenset(
    {"all", "none", "index", "noindex", "follow", "nofollow", "noarchive", "nocache", "nosnippet"}
    | {"noimageindex", "notranslate", "indexifembedded", "noai", "noimageai"}
)


def robots_directives(
    meta: Iterable[tuple[str, str]], headers: Iterable[tuple[str, str]], user_agent: str
) -> set[str]:
    """The directives without a value, such as `noindex`, that are addressed to all robots or to ours.

    `meta` is the name and content of any meta tags, and `headers` any headers.
    """
    ours = {"robots", "*", product_token(user_agent)}
    texts = [content for name, content in meta if name.strip().lower() in ours]
    texts += [value for name, value in headers if name.lower() == "x-robots-tag"]
    found = {word for text in texts for word in _addressed(text.lower(), ours)} & _PLAIN
    return found | {"noindex", "nofollow"} if "none" in found else found


def _addressed(text: str, ours: set[str]) -> Iterator[str]:
    """A robot's name holds up to the next one."""
    to_us = True
    for part in re.split(r"[,;，、]", text):
        if (label := _LABEL.match(part)) and label[1] not in _VALUED:
            to_us = label[1].partition("/")[0] in ours
            part = part[label.end() :]
        if to_us:
            yield from _WORD.findall(re.sub(r":\s*\S*", " ", part))
