"""Who wrote a page, as it declares or as its byline says. Several names are joined by semicolons."""

import re
from collections.abc import Iterator

from turbohtml import Document, Element

from .bylines import Bylines, line_of, names_of
from .declared import Declared, plain
from .written_dates import MAY_HOLD_DATE, MONTHS, date_in

_TAGS = (
    "author",
    "article:author",
    "parsely-author",
    "sailthru.author",
    "dc.creator",
    "dcterms.creator",
    "byl",
)
_LABEL = (
    r"(?:(?:written|posted|published|words|story|text|article|authored|created|started|geschrieben|écrit|escrito) )?"
    r"(?:by|von|par|por|door)\b ?:?|(?:authors?|autor(?:in)?|auteur|автор) ?:"
    r"|(?:作者|著者|筆者|執筆者?|投稿者|文|记者|記者) ?[:/]"
)
_MAY_HOLD_LABEL = re.compile(r"by|von|p[ao]r\b|door|aut|автор|者|文")
_OPENING = re.compile(rf"\W*(?:{_LABEL}|authors?\b)\s*", re.IGNORECASE)
_BYLINE = re.compile(
    rf"(?:^|[\d|•·,—–-] |\bago |(?<=[\u2e80-\ud7ff]) |\W(?=作者))(?:{_LABEL})\s*", re.IGNORECASE
)
_END = re.compile(
    r" [-–—/] |[|•·»(【（〓]| \.|\s(?:on|in|at|am|le|el|for|from|is"
    r"|[Uu]pdated|[Pp]ublished|[Pp]osted|Last|Reviewed|Edited|Follow|View|In)\b"
    r"|\s[\d@]|\s\S+:|\s(?:来源|出自|編集)|・[^・]*(?:教授|講師|研究員|記者|委員|編集長|部長|社長|代表|弁護士)$"
)
_AND = re.compile(r" (?:and|&|und|et) |;")
_NO_NAME = re.compile(
    r"https?:|www\.|[@{}<>?!=]|^[\W\d]*$"
    r"|^(?:(?:about|the|unknown|by|share|follow|home|authors?|topic|null|none|more"
    r"|view|all|posts?|profile|written|posted|blog|著者|作者|发布于)\b\W*)+$",
    re.IGNORECASE,
)
_ROLE = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|director|manager|head|founder|chief|senior|expert|specialist|officer|engineer|president)",
    re.IGNORECASE,
)
_MARKED = "[class*=uthor], [class*=yline], [class*=writer], [class*=autor], a[href*='/author/']"
_MARKED_IN_FORUM = (
    f"{_MARKED}, [itemprop~=author], [class*=username], [class*=user-name], [class*=poster], "
    "a[href*='/member'], a[href*='/user/']"
)
_LINKED = "a[rel~=author], .author.vcard > .fn"
_NOT_THE_NAME = re.compile(r"date|time|desc|role|job|position|belong|label|avatar|social|badge|categor")
_MOST_WORDS = 6


def author_of(document: Document, declared: Declared, bylines: Bylines) -> str:
    """The site's own name is the author only where no other is given."""
    site = ""
    for stated in _candidates(document, declared, bylines):
        names = "; ".join(dict.fromkeys(name for each in stated[:20] for name in _names_in(each)))
        if names and names not in declared.site_names:
            return names
        site = site or names
    return site if declared.is_article else ""


def _candidates(document: Document, declared: Declared, bylines: Bylines) -> Iterator[list[str]]:
    yield from (declared.names_in(work.get("author")) for work in declared.works[:5])
    yield [
        " ".join(reversed(plain(name).split(", ", 1))) for name in declared.tags.get("citation_author", [])
    ]
    yield from (
        [plain(value) for value in declared.tags[name][:20]] for name in _TAGS if name in declared.tags
    )
    if declared.meta("twitter:label1").lower() == "written by":
        yield [declared.meta("twitter:data1")]
    for at in bylines.near:
        yield [_after_label(bylines, at) or _marked_name(bylines, at)]
    if not bylines.is_signed:
        return
    for element in document.select("[itemprop~=author]")[:5] + document.select(_LINKED)[:5]:
        if not bylines.is_foreign(element):
            named = element.select_one("[itemprop~=name]") or element
            yield [_cut(plain(named.attr("content") or named.text))]
    boxes = [box.start for box in bylines.boxes if "author" in box.names and box.start > bylines.top]
    for at in bylines.closing + bylines.short(boxes[:8]):
        yield [_after_label(bylines, at) or _marked_name(bylines, at)]


def _after_label(bylines: Bylines, at: int) -> str:
    block = bylines.blocks[at]
    if not _MAY_HOLD_LABEL.search(block.text.lower()) or block.tag == "h1" or not block.nodes:
        return ""
    line = line_of(block)
    label = _BYLINE.search(line)
    if not label or bylines.is_foreign(block.nodes[0]):
        return ""
    name = line[label.end() :]
    if not name and not label.start() and at + 1 < len(bylines.blocks):
        name = bylines.blocks[at + 1].text
    name = _cut(name)
    # "By default, the ..." and a citation are sentences. Only a link or a forum has names in lower case.
    is_sentence = sum(word.isalpha() and word.islower() for word in line.split()) > _MOST_WORDS
    is_word = name.islower() and name.isascii() and not (bylines.is_forum or block.linked)
    return name if _is_name(name) and not is_sentence and not is_word else ""


def _marked_name(bylines: Bylines, at: int) -> str:
    block = bylines.blocks[at]
    for node in block.nodes[:5] if block.tag != "h1" else []:
        parent = node.parent
        if not isinstance(parent, Element) or not 1 < len(node.data.strip()) < 80:
            continue
        marked = parent.closest(_MARKED_IN_FORUM if bylines.is_forum else _MARKED)
        if marked is None or marked in bylines.own or marked not in bylines.around(node)[:5]:
            continue
        names, name = names_of(parent), _cut(plain(node.data))
        if (
            ("name" in names or not _NOT_THE_NAME.search(names))
            and _is_name(name)
            and not bylines.is_foreign(node)
        ):
            return name
    return ""


def _cut(text: str) -> str:
    """The names that a byline opens with."""
    text = text[:200]
    if MAY_HOLD_DATE.search(text) and (written := date_in(text)):
        text = text[: written.start]
    return _END.split(f" {text}", maxsplit=1)[0].strip()


def _is_name(text: str) -> bool:
    """A name of several words has capitals, where a phrase such as "by the sea" has none."""
    names = _names_in(text)
    words = names[0].split() if names else []
    if len(words) == 1:
        return words[0].lower() not in MONTHS and len(words[0].encode(errors="replace")) < 36
    return 2 * sum(word.islower() for word in words) < len(words)


def _names_in(text: str) -> list[str]:
    """What follows a comma is another name, or else a role or a degree, which ends the names."""
    if not text:
        return []
    opening = _OPENING.match(text)
    names = []
    for part in _AND.split(text[opening.end() if opening else 0 :].partition(" - ")[0]):
        first, *others = (name.strip(" :|-–—") for name in part.split(","))
        names.append(first)
        for other in filter(None, others):
            if _ROLE.search(other) or not 1 < len(other.split()) < 4:
                return _plausible(names)
            names.append(other)
    return _plausible(names)


def _plausible(names: list[str]) -> list[str]:
    if any(len(name.split()) > _MOST_WORDS for name in names):
        return []
    return [name for name in names if 1 < len(name) < 100 and not _NO_NAME.search(name)]
