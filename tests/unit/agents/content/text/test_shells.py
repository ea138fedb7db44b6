from datetime import UTC, datetime

import pytest

from tidecrawl.agents.content.main.main_text import main_text
from tidecrawl.agents.content.parsing import parse
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.agents.content.text.shells import needs_browser
from tidecrawl.schemas.bodies import pack

APP = "<script src=/static/main.js></script>"
COUNTER = "<script async src='https://www.googletagmanager.com/gtag/js'></script><script>gtag('js')</script>"
ROOT = "<div id=root></div>"
MENU = "<header><a href=/>Harbour</a><nav><a href=/a>Tides</a> <a href=/b>Boats</a></nav></header>"
FOOTER = "<footer><p>© 2024 The Harbour Office, 1 Quay Street. All rights reserved.</p></footer>"
ASKS = "This site stores cookies so that we can count visits and remember what you chose."
BANNER = f"<div class=cookie-banner><p>{ASKS}</p><button>Accept</button></div>"
AMHARIC = "ይህ ድረ ገጽ ተሞክሮዎን ለማሻሻል መረጃ ያስቀምጣል።"

SHELLS = {
    "empty": APP,
    "an empty root": ROOT + APP,
    "noscript": f"<noscript>You need to enable JavaScript to run this app.</noscript>{ROOT}{APP}",
    "a long noscript": f"<noscript><h1>JavaScript fehlt</h1><p>{'Ohne geht es leider nicht. ' * 9}</noscript>{APP}",
    "a notice": f"<p>このサイトを見るには JavaScript を有効にしてください。</p>{APP}",
    "a notice in the root": f"<div id=app>Saytı görmək üçün JavaScript lazımdır.</div>{APP}",
    "words": f"<p>Загрузка…</p>{APP}",
    "a polite request": f"<p>しばらくお待ちください。</p>{APP}",
    "a polite sentence": f"<p>ただいまデータを読み込んでいます。少々お待ち下さい。</p>{APP}",
    "words in capitals": f"<p>NOW LOADING</p>{APP}",
    "words without dots": f"<h2>Loading</h2>{APP}",
    "an ellipsis in the root": f"<div id=__next><p>Inapakia, subiri kidogo...</p></div>{APP}",
    "a bare word in the root": f"<div id=app>Hleður</div>{APP}",
    "a spinner": f"<div><div class=spinner></div><p>Llwytho</p></div>{APP}",
    "busy": f"<div aria-busy=true><p>በመጫን ላይ</p></div>{APP}",
    "a progress bar": f"<div role=progressbar>იტვირთება</div>{APP}",
    "a name and a spinner": f"<div id=app><h1>Harbour</h1><p class=loading>Kargatzen</p></div>{APP}",
    "an unfilled template": "<div id=app><h1>{{ title }}</h1><p>{{ text }}</p></div>" + APP,
    "menu and footer": MENU + ROOT + FOOTER + APP,
    "menu and footer in the root": f"<div id=app>{MENU}<main></main>{FOOTER}</div>{APP}",
    "a root of any name": f"<a href=#shop>Skip</a>{MENU}<div id=shop></div>{FOOTER}{APP}",
    "links around an empty main": f"<div><a href=/in>Sign in</a></div><main></main><button>Top</button>{APP}",
    "a banner beside an empty root": ROOT + BANNER + APP,
    "a menu and a banner": MENU + ROOT + BANNER + APP,
    "a banner and a spinner": f"<div id=app>Loading…</div>{BANNER}{APP}",
}
BANNERS = {
    "alone": BANNER,
    "with its script": BANNER + APP,
    "by its name": f"<div id=gdprConsentBar><p>{AMHARIC}</p><button>እሺ</button></div>",
    "by its buttons": f"<div role=dialog><h1>ግላዊነት</h1><p>{AMHARIC} cookie</p><button id=accept-all>እሺ</button></div>",
    "by its words": "<div class=x1><p>当サイトはクッキーを使用します。</p><button>同意する</button></div>",
    "without a button": f"<div class=cookie-notice>{ASKS} <a href=/more>More</a></div>",
    "a long wall": f"<div id=onetrust-consent-sdk>{f'<p>{ASKS}</p>' * 40}<button>Save</button></div>",
    "a form": f"<main><h1>First</h1><p>{ASKS}</p><form action=/consent><button>Agree</button></form></main>",
}
PAGES = {
    "a haiku": ("<p>low tide<br>the heron's shadow<br>waits as well…</p>", "heron"),
    "a haiku in a root": ("<div id=__next><p>low tide<br>the heron<br>waits as well…</p></div>", "heron"),
    "a notice": (f"{MENU}<p>Closed today.</p>{ROOT}{FOOTER}", "Closed today."),
    "a notice in a root": ("<div id=app>Closed today.</div>", "Closed today."),
    "a heading": (f"<h1>Gone fishing</h1>{ROOT}", "Gone fishing"),
    "a shop's line": (
        "<div class='product cookie'><p>Oat cookie, £2</p><button>Add</button></div>",
        "Oat cookie",
    ),
    "a header": ("<header><h1>Ann Rowe</h1><p>Boat builder</p></header>", "Boat builder"),
    "a café's menu": (f"<div class=menu><p>Crab soup</p></div>{ROOT}", "Crab soup"),
    "links": (f"<ul><li><a href=a>Spring tides</a><li><a href=b>Neap tides</a></ul>{ROOT}", "Neap tides"),
    "about loading": ("<div class=loading-bay><p>Loading is not allowed on Sundays.</p></div>", "Sundays"),
    "about JavaScript": ("<h1>Enabling JavaScript</h1><p>Enable JavaScript under Settings.</p>", "Settings"),
    "a meeting": ("<p>The JavaScript meeting is off.</p>", "meeting"),
    "a cookie policy": (
        "<div class=cookie-policy><h1>Cookies</h1><p>We set one cookie.</p><button>Manage</button></div>",
        "one cookie",
    ),
    "a cookie notice": (
        "<main><div class=cookie-notice><p>We set one cookie.</p></div></main>",
        "one cookie",
    ),
    "a state": (
        "<div class='has-cookie-banner modal-open'><p>Back at noon.</p><button>OK</button></div>",
        "noon",
    ),
    "a dialog": ("<dialog open><p>We have moved to Quay Street.</p><button>OK</button></dialog>", "Quay"),
    "beside a spinner": ("<div class=preloader>Loading</div><p>Back at noon.</p>", "noon"),
    "hidden until loaded": ("<p>Loading…</p><div id=content hidden><p>Back at noon.</p></div>", "noon"),
}


def read(html):
    source = f"<!doctype html><title>Harbour</title><body>{html}"
    return read_body(
        pack(source.encode()),
        datetime.now(UTC),
        "https://example.com/",
        "text/html",
        "",
        Asked(markdown=True),
    )


@pytest.mark.parametrize("html", SHELLS.values(), ids=SHELLS)
def test_a_shell_needs_a_browser(html):
    found = read(html)
    assert (found.reason, found.known.title != "", found.known.text) == ("needs_browser", True, "")


@pytest.mark.parametrize("html", BANNERS.values(), ids=BANNERS)
def test_a_banner_is_no_page(html):
    assert read(html).reason == "consent_banner"


@pytest.mark.parametrize("beside", [COUNTER + APP, BANNER + COUNTER + APP], ids=["scripts", "a banner"])
@pytest.mark.parametrize(("html", "words"), PAGES.values(), ids=PAGES)
def test_a_short_page_stays_a_page(html, words, beside):
    found = read(html + beside)
    assert words in found.text and words in found.markdown
    assert "count visits" not in found.text + found.markdown


@pytest.mark.parametrize("scripts", ["", COUNTER, "<script type=application/ld+json>{}</script>"])
def test_an_empty_page_that_no_script_could_draw_has_no_text(scripts):
    assert read(ROOT + scripts).reason == "no_text"


@pytest.mark.parametrize(
    ("html", "needs"), [(ROOT + BANNER + APP, True), (BANNER, False), ("<p>Shut." + APP, False)]
)
def test_a_browser_can_help_behind_a_banner(html, needs):
    document = parse(html)
    assert needs_browser(document, main_text(document)) == needs
