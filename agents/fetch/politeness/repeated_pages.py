"""Tells whether a short page that a host gives for many URLs is an interstitial or their real content. Pure.

That is a guess, so it only ever delays a page: one that the host keeps to is stored in the end.
"""

import re
from enum import Enum, auto
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import unquote

from ....infra.http.response import Response
from ....schemas.settings import DAY
from ....schemas.state.frontier import Health, Repeat
from ....schemas.urls import route_in, target_of
from ...content.soft_404.phrases import said_in
from .short_pages import ShortPage, short_page

MANY = 8
PATIENCE = DAY
"""How long a host stays paused if there is more against the page than that it is repeated."""

_MOST_TEXT = 1000  # bytes
_MOST_PAGES = 8
_MOST_TRIES = 3
_REFUSAL = re.compile(
    r"\b(?:captcha|too many requests|rate.limit\w*|are (?:a )?human"
    r"|(?:access|request|ip|address|been|are)(?: \S+){0,3} (?:denied|blocked|rejected|refused|banned)"
    r"|(?:unusual|suspicious) (?:traffic|activity)|(?:checking|verifying) your browser)\b"
    r"|アクセス.{0,8}(?:制限|拒否|集中|遮断|ブロック)|不正な(?:アクセス|リクエスト)|ロボット(?:では|による)|混み合って"
)
# A shop sells robots and firewalls, so these words count only beside one that speaks of the visit.
_DEFENCE = re.compile(r"\b(?:(?:ro)?bots?|automated|firewall)\b")
_VISIT = re.compile(
    r"\b(?:you(?: are|['’]re)|not a|no (?:ro)?bots|(?:like|be|you for) a (?:ro)?bot|access|requests?|traffic"
    r"|queries|detect\w*|block\w*|denied|forbidden|not (?:allowed|permitted|welcome)|verif\w*"
    r"|bot (?:check|protection))\b"
)
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:now |app |page )?loading|wird geladen|l[aä]de?[nt]|chargement|cargando|carregando|caricamento"
    r"|загрузка|読み?込み?中|加载中|載入中|로딩)(?: \w+){0,2}\W*"
)
_SCRIPT_FILE = re.compile(r"<script\s[^<>]{0,500}src=")
_WITH_A_DIGIT = re.compile(r"(?<![a-z0-9_-])[a-z_-]*+\d[a-z0-9_-]*+")
_ID_OR_TIME = re.compile(r"(?<![a-z0-9-])(?=[a-z-]*+\d)[a-z0-9-]{12,}+|\d\d:\d\d:\d\d")
_REFERENCE = re.compile(r"<(?:a|img|iframe|frame)\s[^<>]*?(?:href|src)=[\"']?([^\"'\s>?#]*)")
_DECLARED_DATA = re.compile(r"application/ld\+json[^<>]{0,200}>([^<]*+)")
_APP_ROOT = re.compile(
    r"""\bid\s*=\s*["']?(?:root|app|q-app|__next|__nuxt|___gatsby|svelte|[a-z]{1,20}-(?:root|app))["'\s>]"""
    r"|<(?:app-root|router-view|router-outlet)\b|\b(?:ng-app|ng-view|data-reactroot)\b"
    r"|<(div|main)\b[^<>]*?\bid\s*=[^<>]*+>\s*+</\1>|<main\b[^<>]*+>\s*+</main>"
)
_HEADING = re.compile(r"<h[1-3]\b[^<>]*+>([^<]*+)")


class Sighting(NamedTuple):
    signature: bytes
    reads_as_refusal: bool


class Action(Enum):
    STORE = auto()
    RETRY = auto()
    COMPARE = auto()  # retry, and first fetch a URL that gave another page, to see whether it still does
    PAUSE = auto()


def sighting_of(url: str, response: Response) -> Sighting | None:
    """None for a long page, and for those that a healthy site repeats: a script shell and a "not found" page."""
    if (page := short_page(response)) is None or len(page.text.encode(errors="replace")) > _MOST_TEXT:
        return None
    words = f"{page.title}\n{page.text}"
    if refusal := bool(_REFUSAL.search(words) or (_DEFENCE.search(words) and _VISIT.search(words))):
        # A refusal often names the URL, the visitor's address and a case number.
        target = target_of(url).lower()
        for spelling in (target, unquote(target), target.partition("?")[0]):
            words = words.replace(spelling, "/")
        words = _WITH_A_DIGIT.sub("", words)
    elif page.text and not (route_in(url) or _is_shell(page) or _says_not_found(page)):
        unseen = [*_REFERENCE.findall(page.markup), *_DECLARED_DATA.findall(page.markup)]
        words = " ".join([_ID_OR_TIME.sub("", words), *unseen])
    else:
        return None
    return Sighting(blake2b(words.encode(errors="replace"), digest_size=8).digest(), refusal)


def _is_shell(page: ShortPage) -> bool:
    if not _SCRIPT_FILE.search(page.markup):
        return False
    return bool(_PLACEHOLDER.fullmatch(page.text) or _APP_ROOT.search(page.markup))


def _says_not_found(page: ShortPage) -> bool:
    texts = [page.title, page.text, *_HEADING.findall(page.markup)[:2]]
    return any(said_in(text) for text in texts)


def note_other_answer(health: Health, key: bytes, signature: bytes = b"") -> None:
    """Notes what a URL's answer says about each repeated page but the one with this signature."""
    for repeat in (each for name, each in health.repeats.items() if name != signature):
        repeat.streak = 0
        if key == repeat.control:
            repeat.control, repeat.accepted = b"", True
        elif key in repeat.keys:
            repeat.keys.remove(key)
            if repeat.noticed_at:
                repeat.proven, repeat.accepted = True, False


def note_sighting(
    health: Health,
    key: bytes,
    sighting: Sighting,
    now: float,
    *,
    attempt: int,
    can_compare: bool,
    was_longer: bool = False,
) -> tuple[Action, list[bytes]]:
    """Returns what to do with the response, and the URLs whose stored pages are now in doubt.

    `was_longer` says that the URL's stored copy is a much longer page.
    """
    repeat = health.repeats[sighting.signature] = health.repeats.pop(sighting.signature, Repeat())
    if len(health.repeats) > _MOST_PAGES:  # the oldest of those that were seen for the fewest URLs
        older = list(health.repeats.items())[:-1]
        del health.repeats[min(older, key=lambda item: (bool(item[1].noticed_at), len(item[1].keys)))[0]]
    repeat.streak = min(repeat.streak + 1, MANY)
    repeat.keys = [each for each in repeat.keys if each != key]
    doubted = []
    if not (repeat.noticed_at or repeat.accepted):
        if len(repeat.keys) + 1 < MANY:
            repeat.keys.append(key)
            return Action.STORE, []
        repeat.noticed_at, doubted = now, list(repeat.keys)
    if repeat.accepted:
        return Action.STORE, []
    if key == repeat.control or was_longer:
        repeat.proven = True
    if health.open_since and not doubted:
        patience = PATIENCE if repeat.proven or sighting.reads_as_refusal else 0
        repeat.accepted = now >= max(health.open_since, repeat.noticed_at) + patience
        return Action.STORE if repeat.accepted else Action.PAUSE, []
    if not (doubted or repeat.control or repeat.streak == MANY):
        return Action.RETRY if attempt < _MOST_TRIES else Action.STORE, []
    # A defence may spare some pages, such as those in its cache, so at first they do not clear a refusal.
    trusts_control = not sighting.reads_as_refusal or now >= repeat.noticed_at + PATIENCE
    if can_compare and trusts_control and not (repeat.control or health.open_since):
        return Action.COMPARE, doubted
    repeat.control = b""
    return Action.PAUSE, doubted
