"""Tells the dates that a page shows for itself from those in prose, in code, in comments and in lists of pages."""

import re
from itertools import islice
from typing import NamedTuple

from turbohtml import Element

from ..main.blocks import Block
from .bylines import Bylines, line_of, names_of
from .written_dates import MAY_HOLD_DATE, Order, date_in

_PUBLISHED = re.compile(
    r"publi|posted|written|created|asked|started|submitted|\bdate\b|datum|\bam $|veröffentlich|erstellt"
    r"|geschrieben|verfasst|pubblicat|opublikowan|опубликован"
    r"|公開|投稿|掲載|発表|配信|作成|发布|發布|發佈|发表|發表|时间|時間|日期|입력|등록"
)
_UPDATED = re.compile(
    r"updat|modifi|edited|revis|reviewed|aktualis|geändert|\bstand\b|mise? à jour|actuali[sz]|atualiz"
    r"|aggiorna|обновл|更新|수정"
)
_OF_SOMETHING_ELSE = re.compile(
    r"joined|join.date|since|regist(?:ered|riert)|deadline|expir|until|\bdue\b|\bends?\b|\bborn|birth|retrieved"
    r"|accessed|\bevent|(?:start|end|delivery).date|注册|註冊|登録|開催|締切|期限|設立|今天"
)
_COPYRIGHT = re.compile(r"©|\(c\)|copyright|rights reserved")
_DATE_NAME = re.compile(r"date|datum|time|publi|posted|byline|meta|created")
_WEEKDAY = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|\w+tag|mittwoch)\W*$",
    re.IGNORECASE,
)
_BY = re.compile(r"\W*(?:by|von|par|por|door|di)\b")
# A word in lower case, a Japanese particle or a label leads into the date, or follows from it.
_LEADS_IN = re.compile(
    r"(?:(?:^| )[a-zß-ÿа-я]+,? |^(?:On|In|From|Since) |[\u3040-\u309f于於在]、? ?|[^\W\d] ?: ?)$"
)
_GOES_ON = re.compile(
    r",? ?(?!(?:at|by|in|um|von|à|a las|às|par|por|am|pm|min|om|door)\b)[a-zß-ÿ]{2}|、?[\u3040-\u309f]|,[\u4e00-\u9fff]"
)
_ENDS_SENTENCE = re.compile(r"[。!?]|[a-z]{3}\.$")
_MOST = 40  # dated lines, past which a page is a list
_SHORT = 120  # bytes of a line that may be a byline far from the heading
_LINKED_TITLE = 30  # bytes, from which a link's text is a title and not a name


class Shown(NamedTuple):
    day: str
    element: Element
    updated: bool
    labelled: bool  # by a word such as "Published"
    marked: bool  # by its tag or class
    alone: bool  # on its line, but for a weekday or an hour


class ShownDates:
    def __init__(self, bylines: Bylines, url: str, order: Order) -> None:
        self._bylines = bylines
        self._url = url
        self._order = order

    def among(self, places: list[int]) -> list[Shown]:
        found = islice(filter(None, map(self._of_line, places)), 6)
        return [each for each in found if self._bylines.is_forum or not self._is_listed(each)]

    def anywhere(self) -> str:
        """A forum's first date, or any other page's only one, since several are a list of other pages."""
        bylines = self._bylines
        places = [
            at
            for at, block in enumerate(bylines.blocks)
            if 7 < block.size < _SHORT and MAY_HOLD_DATE.search(block.text)
        ]
        if bylines.is_forum:
            return next(
                (each.day for each in self.among([at for at in places if at > bylines.top][:_MOST])), ""
            )
        if not bylines.is_signed and len(places) > 2:
            return ""
        found = self.among(places[:_MOST])
        days = {each.day for each in found if each.labelled and not each.updated}
        if not days and len(places) <= _MOST:
            days = {each.day for each in found if each.labelled or each.marked or each.alone}
        return days.pop() if len(days) == 1 else ""

    def _of_line(self, at: int) -> Shown | None:
        bylines = self._bylines
        block = bylines.blocks[at]
        stamp = _stamp_in(block)
        if not (stamp or MAY_HOLD_DATE.search(block.text)) or not (parts := self._parts(block, stamp)):
            return None
        before, day, after, element = parts
        label = (before[-30:] or self._label_above(at)).lower()
        names = " ".join(map(names_of, bylines.around(element)[:3]))
        if _OF_SOMETHING_ELSE.search(f"{label} {names}") or _COPYRIGHT.search(block.text.lower()):
            return None
        published = bool(_PUBLISHED.search(label))
        updated = bool(_UPDATED.search(label) or _UPDATED.match(after.strip().lower()))
        labelled = published or updated or bool(_BY.match(before.lower()))
        updated = updated or bool(_UPDATED.search(names) and not published and "publi" not in names)
        marked = bool(stamp or _DATE_NAME.search(names))
        before = _WEEKDAY.sub("", before)
        alone = sum(map(str.isalpha, before + after)) < 8
        is_title = block.tag in ("h1", "h2", "h3") or (block.linked > _LINKED_TITLE and not marked)
        if _is_prose(before, after, labelled, marked) or (is_title and not (labelled or alone)):
            return None
        if bylines.is_foreign(element) or (not bylines.is_forum and self._leads_away(element, day, marked)):
            return None
        return Shown(day, element, updated, labelled, marked, alone)

    def _parts(self, block: Block, stamp: Element | None) -> tuple[str, str, str, Element] | None:
        """The text before the line's first date, the date, the text after it, and the element that holds it."""
        line = line_of(block)
        stated = stamp and date_in(value_of(stamp)[:100], self._order)
        written = date_in(line, self._order)
        if written and not stamp and _UPDATED.search(line[: written.start].lower()):
            # The day of publication may follow that of the update on one line.
            rest = line[written.end :]
            if (second := date_in(rest, self._order)) and _PUBLISHED.search(rest[: second.start].lower()):
                line, written = rest, second
        if written:
            number = max(re.findall(r"\d+", line[written.start : written.end]), key=len)
            parent = next((node for node in block.nodes if number in node.data), block.nodes[0]).parent
            element = parent if isinstance(parent, Element) else block.element
            return line[: written.start], (stated or written).day, line[written.end :], element
        if stamp and stated:
            before, _, after = line.partition(" ".join(stamp.text.split()) or line or " ")
            return before, stated.day, after, stamp
        return None

    def _label_above(self, at: int) -> str:
        text = self._bylines.blocks[at - 1].text if at else ""
        return text if len(text) < 20 and not MAY_HOLD_DATE.search(text) else ""

    def _leads_away(self, element: Element, day: str, marked: bool) -> bool:
        """The date in a link is another page's, unless a blog links it to the post or to that day's archive."""
        link = element.closest("a[href]")
        if link is None:
            return False
        target = (link.attr("href") or "").partition("#")[0]
        is_own = self._url.endswith(target) or "bookmark" in (link.attr("rel") or "") or day[:4] in target
        return not (is_own and marked and len(link.text.strip()) < 45)

    def _is_listed(self, shown: Shown) -> bool:
        """Whether the date is beside a link to another page, or in one of several like items with dates."""
        for item in self._bylines.around(shown.element)[:6]:
            if item.tag in ("li", "tr", "dl", "article") and _has_linked_title(item):
                return True
            others = (
                [] if shown.updated else [*islice(item.next_siblings, 4), *islice(item.previous_siblings, 4)]
            )
            for other in others:
                if (
                    isinstance(other, Element)
                    and _kind(other) == _kind(item)
                    and self._is_like(item, other, shown.day)
                ):
                    return True
        return False

    def _is_like(self, item: Element, other: Element, day: str) -> bool:
        """Whether `other` is about as long as `item`, and holds another date that is not an update's."""
        text = " ".join(other.text[:3000].split())[:600]
        found = date_in(text, self._order) if MAY_HOLD_DATE.search(text) else None
        if not found and (stamp := other.select_one("time[datetime]")):
            found = date_in(value_of(stamp)[:100])
        if not found or found.day == day or _UPDATED.search(text[: found.start][-30:].lower()):
            return False
        is_item = found.start < 3 or item.tag in ("li", "tr", "article") or bool(item.attr("class"))
        return is_item and len(text) < 3 * len(item.text)


def value_of(element: Element) -> str:
    stated = element.attr("datetime") or element.attr("content") or element.attr("title")
    return stated or " ".join(element.text[:200].split())


def _stamp_in(block: Block) -> Element | None:
    """The first element of the block that can give a date in an attribute."""
    for node in block.nodes:
        if isinstance(parent := node.parent, Element) and parent.tag in ("time", "abbr", "relative-time"):
            return parent
    return None


def _is_prose(before: str, after: str, labelled: bool, marked: bool) -> bool:
    """Whether the words on either side make the date part of a sentence, or the value of some other label."""
    lower = sum(word.islower() and word.isalpha() for word in before.split())
    if lower > (4 if marked else 3) or (not labelled and _ENDS_SENTENCE.search(after)):
        return True
    if after.strip() == "." and lower > 1 and not (labelled and marked):
        return True
    return not marked and bool(_GOES_ON.match(after) or (not labelled and _LEADS_IN.search(before)))


def _has_linked_title(item: Element) -> bool:
    if len(item.text) > 1500:
        return False
    texts = (link.text.strip() for link in item.select("a")[:5])
    return any(len(text.encode(errors="replace")) > _LINKED_TITLE for text in texts)


def _kind(element: Element) -> tuple[str, str]:
    return element.tag, (element.attr("class") or "").partition(" ")[0]
