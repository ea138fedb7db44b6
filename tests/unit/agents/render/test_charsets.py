import pytest

from tidecrawl.agents.render.charsets import with_charset
from tidecrawl.infra.browser.messages import Answer


@pytest.mark.parametrize(
    ("codec", "declared", "page", "given"),
    [
        ("cp932", "text/javascript", "shift_jis", "text/javascript; charset=shift_jis"),
        ("utf-8", "text/javascript", "shift_jis", "text/javascript"),
        ("euc-jp", "text/javascript;charset=EUC-JP", "shift_jis", "text/javascript;charset=EUC-JP"),
        ("cp932", "text/javascript", "utf-8", "text/javascript"),
    ],
)
def test_a_script_without_an_encoding_has_its_pages(codec, declared, page, given):
    script = Answer(200, [("content-type", declared)], "say('急須')".encode(codec), "https://example.jp/a.js")
    assert with_charset(script, "script", page).headers == [("content-type", given)]


def test_a_frame_is_read_as_a_page_is():
    body = "<p>職人が一つずつ手で作った急須です。</p>".encode("euc-jp")
    frame = Answer(200, [("content-type", "text/html")], body, "https://example.jp/f")
    assert with_charset(frame, "frame", "shift_jis").headers == [
        ("content-type", "text/html; charset=euc-jp")
    ]
