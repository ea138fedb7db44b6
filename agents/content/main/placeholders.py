"""The signs that scripts have yet to draw a page: the scripts, the element that they fill, and what stands in it."""

import re

from turbohtml import Document, Element

from .blocks import HEADINGS, Block, Box

APP_ROOTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, #app-root, #application, #mount, "
    "app-root, router-view, router-outlet, ui-view, [ng-view], [ui-view], [data-reactroot], [v-cloak]"
)
_RUNS = re.compile(
    r"|module|(?:text|application)/(?:x-)?(?:java|ecma)script.*|text/babel|\w+-text/javascript"
)
_COUNTER = re.compile(
    r"google-?analytics|googletagmanager|gtag|datalayer|_gaq|adsbygoogle|googlesyndication|matomo|piwik|_paq|plausible"
    r"|fbevents|hotjar|clarity\.ms|cloudflareinsights|hm\.baidu|mc\.yandex|statcounter|umami|analytics(?:\.min)?\.js",
    re.IGNORECASE,
)
_LONGEST_COUNTER = 1500  # characters of a script in the page
_BUSY_NAME = re.compile(
    r"(?<![a-z])(?<!lazy[-_])(?:(?:pre|page|app)?load(?:er|ing)|spinner|skeleton|progressbar)(?![a-z])"
)
_NO_SCRIPT_NAME = re.compile(r"no-?js|no-?script|(?:js|javascript)[-_]?(?:disabled|required|warning|off)")
_LOADING = re.compile(
    r"(?:(?:page|app|content) (?:is )?|now )?loading|please wait|(?:just a|one) moment|redirecting"
    r"|wird geladen|lädt|laden|bitte warten|chargement(?: en cours)?|veuillez patienter|cargando|carregando|a carregar"
    r"|caricamento(?: in corso)?"
    r"|laddar|laster|indlæser|ladataan|ładowanie|načítání|betöltés|se încarcă|yükleniyor|memuat|đang tải|загрузка"
    r"|подождите|завантаження|φόρτωση|(?:しばらく|少々|そのまま)?お待ち(?:ください|下さい)"
    r"|(?:ただいま|只今)?(?:(?:データ|ページ|コンテンツ)を?)?(?:(?:読み?込み?|ロード)中(?:です)?|読み込んでいます)"
    r"|(?:正在)?加[载載]中?|載入中|请稍[候等]|로딩 ?중|불러오는 중"
    r"|กำลังโหลด|लोड हो रहा है|جار[ٍي]? التحميل|در حال بارگذاری|טוען",
    re.IGNORECASE,
)
_TURN_ON = re.compile(
    r"enable|disabled|turn on|required?|activ|aktiv|attiv|ativ|abilit|inschakel|włącz|povol|etkinleştir|включ|увімк"
    r"|有効|启用|开启|啟用|활성화|فع[ّ]?ل|تفعيل|تمكين",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(r"(?:…|\.\.\.|・・・|。。。|\d ?%)$")
_UNFILLED = re.compile(r"(?:\W*\{\{[^{}]*\}\})+\W*")
_LONGEST_WAIT = 100  # bytes of a message that asks the reader to wait
_LONGEST_NOTICE = 600  # bytes of one that asks for JavaScript


def has_drawing_scripts(document: Document) -> bool:
    """Data and visit counters draw nothing."""
    for script in document.iter_elements("script"):
        code = script.attr("src") or script.text.strip()
        is_counter = len(code) <= _LONGEST_COUNTER and _COUNTER.search(code)
        if code and not is_counter and _RUNS.fullmatch((script.attr("type") or "").strip().lower()):
            return True
    return False


def asks_for_javascript(text: str) -> bool:
    return "javascript" in text.lower() and _TURN_ON.search(text) is not None


def is_placeholder_box(box: Box, blocks: list[Block]) -> bool:
    """By its markup, whatever the language. A page's wrapper may be marked as busy too, so it must hold little."""
    if box.tag == "body" or box.end - box.start > 6:
        return False
    own, names = blocks[box.start : box.end], box.names.lower()
    size = sum(block.size for block in own)
    if box.tag == "noscript" or _NO_SCRIPT_NAME.search(names):
        return size <= _LONGEST_NOTICE and any("javascript" in block.text.lower() for block in own)
    if size > _LONGEST_WAIT or len(own) > 2:
        return False
    if box.element.attr("aria-busy") == "true" or box.element.attr("role") == "progressbar":
        return True
    if len(own) > 1 and not _BUSY_NAME.search(names):
        return False
    is_marked = _BUSY_NAME.search(names) or box.element.select_one("[role=progressbar], [class*=spinner]")
    return bool(is_marked) and box.tag not in ("main", "article") and all(map(_is_no_statement, own))


def is_placeholder(block: Block, *, beside_empty_root: bool) -> bool:
    """By its text and where it stands."""
    text = block.text
    if block.size > _LONGEST_NOTICE // 2 or block.element.closest("article, pre, blockquote"):
        return False
    in_root = block.element.closest(APP_ROOTS) is not None
    if "javascript" in text.lower():
        asks = bool(_TURN_ON.search(text))
        if block.tag in HEADINGS:
            return asks and beside_empty_root
        return asks or (block.element.matches(APP_ROOTS))
    if block.size > _LONGEST_WAIT:
        return False
    if _LOADING.search(text):
        return bool(_UNFINISHED.search(text)) or not any(map(str.isalpha, _LOADING.sub("", text)))
    if not in_root:
        return False
    # A server that draws an app's page puts its text in elements, and not straight into the root.
    is_bare = block.element.matches(APP_ROOTS) and len(text.split()) <= 2 and _is_no_statement(block)
    is_unfinished = block.size <= _LONGEST_WAIT // 2 and _UNFINISHED.search(text)
    return bool(is_bare or is_unfinished or _UNFILLED.fullmatch(text))


def _is_no_statement(block: Block) -> bool:
    """A full stop or a figure is a sign of a notice or a price."""
    text = block.text
    if _UNFINISHED.search(text) or not any(map(str.isalpha, _LOADING.sub("", text))):
        return True
    return block.size <= _LONGEST_WAIT // 3 and text[-1] not in ".!?。！" and not any(map(str.isdigit, text))


def shows_media(element: Element) -> bool:
    pictures = element.select("img, video, audio, iframe, object, embed")
    return any(not _BUSY_NAME.search(f"{each.attr('src')} {each.attr('class')}".lower()) for each in pictures)
