"""Tells a link to the next page of a list or a text from a link to something else."""

import re
import unicodedata

from ...schemas.policy.parameters import parameters_of
from ...schemas.urls import host_of, target_of

PAGE_PARAMETER = re.compile(
    r"p|pg|pn|(?:\w*[_-]|cur|current)?page(?:d|[_-]?(?:no|num|number|index))?|pageno|start|offset|from|skip"
    r"|cursor|after",
    re.IGNORECASE,
)

_ORNAMENT = re.compile(r"[\W_]+")
_PLAINLY = re.compile(
    r"(?:go to )?(?:the )?next (?:page|\d+(?: \w+)?|results|posts|entries)|older (?:posts|entries|articles)"
    r"|(?:load|show) more(?: results)?|more results"
    r"|次の? ?(?:ページ|頁|\d+ ?件|結果)(?:へ|に|を)?(?:進む|表示|見る|表示する)?|下一[页頁]|다음 ?페이지"
)
_PERHAPS = re.compile(
    r"next|older|more|次へ?|つぎへ?|次へ進む|次に進む|進む|続き(?:を読む|を見る)?"
    r"|(?:もっと|さらに)(?:見る|表示)|다음"
)
_ARROW = re.compile(r"[>›»→▶▸►⟩〉》≫]{1,2}")
_ANOTHER = re.compile(
    r"\bnext (?:post|article|story|entry|chapter|episode|product|item|day|week|month|year)\b"
    r"|次の(?:記事|投稿|章|話|商品|日|週|月|年)|翌[日週月年]"
)
_NEXT_CLASS = re.compile(r"(?<![a-z])next", re.IGNORECASE)
_PAGER_CLASS = re.compile(r"pager|pagina|paging|page[-_]?(?:nav|numbers|links)", re.IGNORECASE)
_NUMBERED_END = re.compile(r"(?:[/_-](?:page|p)[/_-]?|[/_-])(\d{1,6})$", re.IGNORECASE)
_PAGED_END = re.compile(r"[/_-](?:page[/_-]?|p)\d{1,6}(?:/|\.\w+)?$", re.IGNORECASE)
_FILE_END = re.compile(r"(?:/index)?\.\w{2,5}$|/$")
_DIGITS = re.compile(r"\d+")

_TEXT_WORD = r"(?:post|entry|entries|article|story|stories|chapter|episode|item|product)s?"
_TEXT_PATH = re.compile(rf"(?<![a-z]){_TEXT_WORD}[/_-]?\d", re.IGNORECASE)
_TEXT_PARAMETER = re.compile(
    rf"(?:{_TEXT_WORD}|page|news|blog|[aep])[_-]?(?:id|no)|{_TEXT_WORD}|id|no|slug|title", re.IGNORECASE
)
_LIST_PATH = re.compile(
    r"(?<![a-z])(?:list|listing|index|category|categories|tags?|search|results|ranking)(?![a-z])",
    re.IGNORECASE,
)
_WORDPRESS_POST = re.compile(r"/(?:index\.php)?\?p=\d+$")


def is_next_page(
    page: str, target: str, *, rel: bool, labels: list[str], own: str, around: str, continued: bool
) -> bool:
    """`labels` are the link's text and titles. `own` holds its class and id, and `around` its ancestors'.

    `continued` says that `page` was itself reached as a next page. Blogs and manuals put `rel=next`, "Next" and a
    pager's markup on the link to another post too, so those count only where the two URLs bear them out.
    """
    if host_of(page) != host_of(target):
        return False
    labels = [unicodedata.normalize("NFKC", label).lower().strip() for label in labels if label]
    if any(_ANOTHER.search(label) for label in labels):
        return False
    words = [_ORNAMENT.sub(" ", label).strip() for label in labels]
    if any(map(_PLAINLY.fullmatch, words)):
        return True
    worded = rel or any(map(_PERHAPS.fullmatch, words)) or bool(_NEXT_CLASS.search(own))
    in_pager = worded and bool(_PAGER_CLASS.search(f"{own} {around}"))
    here, there = target_of(page), target_of(target)
    number = _page_after(here, there)
    if number is None:
        leads_on = (rel or in_pager) and _may_continue(here, there)
    elif number > 1 and str(number) in words:
        return True
    else:
        leads_on = worded or any(map(_ARROW.fullmatch, labels))
    if not leads_on or continued or not _may_differ_by_id(here, there):
        return leads_on
    return not _TEXT_PATH.search(here) and (in_pager or bool(_LIST_PATH.search(here)))


def _may_continue(page: str, target: str) -> bool:
    """For a target whose page number is not known: whether it is still the address of the same list or text."""
    if any(_TEXT_PARAMETER.fullmatch(name) for name, _ in {*parameters_of(target)} - {*parameters_of(page)}):
        return False
    here, there = page.partition("?")[0], target.partition("?")[0]
    if _PAGED_END.search(there) or any(PAGE_PARAMETER.fullmatch(name) for name, _ in parameters_of(target)):
        return True
    stem, other = _FILE_END.sub("", here), _FILE_END.sub("", there)
    return _DIGITS.sub("0", stem) == _DIGITS.sub("0", other) or other in (f"{stem}2", f"{stem}/index2")


def _may_differ_by_id(page: str, target: str) -> bool:
    """/blog/2 and /blog/3 may be two pages of a list or two posts, and so may /?p=2 and /?p=3."""
    if _WORDPRESS_POST.search(page) and _WORDPRESS_POST.search(target):
        return True
    here, there = page.partition("?")[0], target.partition("?")[0]
    return (
        here != there and _DIGITS.sub("0", here) == _DIGITS.sub("0", there) and not _PAGED_END.search(there)
    )


def may_be_next_page(label: str, own: str) -> bool:
    """A quick test that spares most links the full one."""
    return len(label) <= 30 or bool(_NEXT_CLASS.search(own))


def _page_after(page: str, target: str) -> int | None:
    """None unless `target` reads as a later page of `page`. Its number if it is the very next one, else 0."""
    (stem, here), (other, there) = _numbered(page), _numbered(target)
    if stem != other:
        stem, here = _numbered(page, whole=True)  # its own number may be an id: /story/12, then /story/12/2
    if stem != other or there is None or there == here:
        return None
    if not (there.isdecimal() and len(there) < 10 and (here or "1").isdecimal() and len(here or "") < 10):
        return 0  # a cursor
    if int(there) == int(here or 1) + 1:
        return int(there)
    # An offset may leap. A bare number in a path that leaps is another article's.
    leaps = "?" in target or _PAGED_END.search(target)
    return 0 if leaps and int(there) > int(here or 0) else None


def _numbered(target: str, whole: bool = False) -> tuple[str, str | None]:
    """The target without its page number, and that number. Other parameters come and go between pages."""
    path, _, query = target.partition("?")
    stem = _FILE_END.sub("", path)
    pairs = [pair.partition("=") for pair in query.split("&")]
    if not whole:
        if values := [value for name, _, value in pairs if PAGE_PARAMETER.fullmatch(name)]:
            return stem, values[-1]
        # A bare number of three digits or more is an id, as in /item/1234.
        if (end := _NUMBERED_END.search(stem)) and (len(end[1]) < 3 or _PAGED_END.search(path)):
            return stem[: end.start()].removesuffix("/index"), end[1]
    return stem, None
