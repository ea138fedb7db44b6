import pytest

from tidecrawl.agents.render.script_encoding import inheriting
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
    assert inheriting(script, page).headers == [("content-type", given)]
