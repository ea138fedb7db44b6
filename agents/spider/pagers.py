"""Tells a link to the next page of a list or a text from a link to something else."""

import re
import unicodedata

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
    r"\bnext (?:post|article|story|entry|product|item|day|week|month|year)\b"
    r"|次の(?:記事|投稿|商品|日|週|月|年)|翌[日週月年]"
)
_NEXT_CLASS = re.compile(r"(?<![a-z])next", re.IGNORECASE)
_PAGER_CLASS = re.compile(r"pager|pagina|paging|page[-_]?(?:nav|numbers|links)", re.IGNORECASE)
_NUMBERED_END = re.compile(r"(?:[/_-](?:page|p)[/_-]?|[/_-])(\d{1,6})$", re.IGNORECASE)
_PAGED_END = re.compile(r"[/_-](?:page[/_-]?|p)\d{1,6}(?:/|\.\w+)?$", re.IGNORECASE)
_FILE_END = re.compile(r"(?:/index)?\.\w{2,5}$|/$")


def is_next_page(page: str, target: str, *, rel: bool, labels: list[str], own: str, around: str) -> bool:
    """`labels` are the link's text and titles. `own` holds its class and id, and `around` its ancestors'."""
    if host_of(page) != host_of(target):
        return False
    labels = [unicodedata.normalize("NFKC", label).lower().strip() for label in labels if label]
    if any(_ANOTHER.search(label) for label in labels):
        return False
    words = [_ORNAMENT.sub(" ", label).strip() for label in labels]
    if rel or any(map(_PLAINLY.fullmatch, words)):
        return True
    worded = any(map(_PERHAPS.fullmatch, words)) or bool(_NEXT_CLASS.search(own))
    if worded and _PAGER_CLASS.search(f"{own} {around}"):
        return True
    number = _page_after(target_of(page), target_of(target))
    if number is None:
        return False
    return worded or any(map(_ARROW.fullmatch, labels)) or (number > 1 and str(number) in words)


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
