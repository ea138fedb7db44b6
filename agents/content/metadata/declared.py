"""What a page declares for machines, in meta tags and JSON-LD."""

import json
import re
from html import unescape
from typing import Any

import msgspec
from turbohtml import Document

Thing = dict[str, Any]

_ARTICLE = re.compile(r"Article|Posting|Blog$|Report$|Recipe|Question|HowTo$|^Review|Episode", re.IGNORECASE)
_PAGE = re.compile(r"Page$|CreativeWork", re.IGNORECASE)
_SITE = re.compile(r"WebSite|Organization", re.IGNORECASE)
_TRAILING_COMMA = re.compile(r",(?=\s*[]}])")
_MARKUP = re.compile(r"</?(?:a|b|br|div|em|font|h[1-6]|i|img|li|p|small|span|strong|su[bp]|u|ul)\b[^<>]*>")
_IS_MARKUP = re.compile(
    r"</(?:a|b|div|em|font|h[1-6]|i|li|p|small|span|strong|su[bp]|u|ul)>|\S<br ?/?>|<\w+ \w+="
)
_LONGEST = 4000  # characters of a value, which is twice what a field keeps


class Declared:
    """`works` are the JSON-LD objects that stand for the page itself, with articles first.

    Objects within them, such as comments, reviews and the items of a list, have dates and authors of their own.
    """

    def __init__(self, document: Document) -> None:
        self.tags: dict[str, list[str]] = {}
        for tag in document.select("meta"):
            if (content := tag.attr("content")) and not content.isspace():
                for key in ("name", "property", "http-equiv"):
                    if name := tag.attr(key):
                        self.tags.setdefault(name.lower(), []).append(content)
        things = [_parsed(script.text) for script in document.select("script[type*='ld+json' i]")]
        for key in ("@graph", "mainEntity"):
            things = _objects_in(things)
            things += [thing[key] for thing in things if key in thing]
        typed = [(thing, _type_of(thing)) for thing in _objects_in(things)]
        self._by_id = {thing["@id"]: thing for thing, _ in typed if isinstance(thing.get("@id"), str)}
        articles = [thing for thing, kind in typed if _ARTICLE.search(kind)]
        if len({plain(thing.get("headline")) for thing in articles} - {""}) > 2:  # a list of other pages
            articles = []
        self.is_article = bool(articles) or self.meta("og:type") == "article"
        self.works = articles + [thing for thing, kind in typed if _PAGE.search(kind)]
        self.site_names = [
            *(self.meta(name) for name in ("og:site_name", "application-name")),
            *(plain(thing.get("name")) for thing, kind in typed[:20] if _SITE.search(kind)),
            *(name for work in self.works[:1] for name in self.names_in(work.get("publisher"))),
        ]

    def meta(self, *names: str) -> str:
        """The content of the first of these tags that the page has."""
        return next((plain(self.tags[name][0]) for name in names if name in self.tags), "")

    def linked(self, key: str) -> list[str]:
        return [value for work in self.works if (value := plain(work.get(key)))]

    def names_in(self, value: object) -> list[str]:
        """JSON-LD gives a person as a name, an object, a reference to an object, or a list of these."""
        names = []
        for each in value[:20] if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                person = each if "name" in each else self._by_id.get(str(each.get("@id")), each)
                parts = (plain(person.get(key)) for key in ("givenName", "additionalName", "familyName"))
                names.append(plain(person.get("name")) or " ".join(filter(None, parts)))
            else:
                names.append(plain(each))
        return [name for name in names if name]


def plain(value: object) -> str:
    """Templates often escape a value twice, or leave tags in it. A lone tag is the subject, as in "The <p> element"."""
    if isinstance(value, list) and value:
        value = value[0]
    text = unescape(value[:_LONGEST]) if isinstance(value, str) else ""
    return " ".join((_MARKUP.sub("", text) if _IS_MARKUP.search(text) else text).split())


def _objects_in(values: list[Any]) -> list[Any]:
    flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return [each for each in flat if isinstance(each, dict)]


def _type_of(thing: Thing) -> str:
    kind = thing.get("@type")
    return " ".join(map(plain, kind)) if isinstance(kind, list) else plain(kind)


def _parsed(source: str) -> Any:
    try:
        return msgspec.json.decode(source)
    except (ValueError, RecursionError):
        pass
    # Templates leave line breaks in strings, commas at the ends of objects, and wrappers around the whole.
    start = re.search(r"\[\s*\{|\{", source)
    try:
        mended = _TRAILING_COMMA.sub("", source[start.start() if start else 0 :])
        return json.JSONDecoder(strict=False).raw_decode(mended)[0]
    except (ValueError, RecursionError):
        return None
