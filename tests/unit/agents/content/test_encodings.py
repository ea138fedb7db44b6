import codecs

import pytest
import webencodings
from hypothesis import given, settings
from hypothesis import strategies as st

from tidecrawl.agents.content.encodings import decode, decode_as

JA = "潮の満ち引きは一日に二回あり、港の漁師はその時刻を見てから船を出します。"
ZH = "潮水每天涨落两次，港口的渔民看好时间以后才出海，这是他们多年的习惯。"
KO = "바닷물은 하루에 두 번 들어오고 나가며 어부들은 그 시간을 보고 배를 띄웁니다."
RU = "Прилив бывает дважды в сутки, и рыбаки выходят в море только после того, как узнают его время. " * 2
FR = "La marée monte deux fois par jour, et les pêcheurs préfèrent partir à l’aube."
PL = "Przypływ zdarza się dwa razy dziennie, więc rybacy wypływają o świcie."


def meta(label):
    return f'<meta charset="{label}">'


CHOICES = {
    # name: header's label, markup, text, Python codec, WHATWG name
    "header": ("Shift_JIS", "", JA, "cp932", "shift_jis"),
    "quoted alias": ('"x-sjis"', "", JA, "cp932", "shift_jis"),
    "header before meta": ("iso-8859-15", meta("latin1"), "5 €", "iso8859-15", "iso-8859-15"),
    "meta": ("", meta("latin2"), "ą", "iso8859-2", "iso-8859-2"),
    "pragma": ("", "<META CONTENT='a; charset=l2' HTTP-EQUIV=Content-Type>", "ą", "l2", "iso-8859-2"),
    "content without pragma": ("", "<meta content='charset=koi8-r'>", "a", "ascii", "utf-8"),
    "meta in a comment": ("", f"<!-- {meta('koi8-r')} -->{meta('l2')}", "ą", "l2", "iso-8859-2"),
    "meta in a script": ("", f"<script>'{meta('koi8-r')}'</script>{meta('l2')}", "ą", "l2", "iso-8859-2"),
    "late meta": ("", " " * 5000 + meta("l2"), "ą", "l2", "iso-8859-2"),
    "xml declaration": ("", "<?xml version='1.0' encoding='l2'?>", "ą", "l2", "iso-8859-2"),
    "unknown label": ("nonsense", meta("euc-jp"), JA, "euc_jp", "euc-jp"),
    "python's own label": ("unicode_escape", "", "\\x41", "ascii", "utf-8"),
    "latin-1": ("iso-8859-1", "", FR, "cp1252", "windows-1252"),
    "gb2312": ("gb2312", "", ZH + "𠀀", "gb18030", "gbk"),
    "meta says utf-16": ("", meta("utf-16"), JA, "utf-8", "utf-8"),
    "utf-16 by header": ("utf-16", "", JA, "utf-16le", "utf-16le"),
    "utf-16 unlabelled": ("", "<p>", JA, "utf-16be", "utf-16be"),
    "no label, utf-8": ("", "", JA, "utf-8", "utf-8"),
    "no label, shift_jis": ("", "", JA + "①髙", "cp932", "shift_jis"),
    "no label, euc-jp": ("", "", JA, "euc_jp", "euc-jp"),
    "no label, jis": ("", "", JA, "iso2022_jp", "iso-2022-jp"),
    "no label, gbk": ("", "", ZH, "gbk", "gbk"),
    "no label, korean": ("", "", KO, "cp949", "euc-kr"),
    "no label, koi8": ("", "", RU, "koi8-r", "koi8-r"),
    "no label, french": ("", "", FR, "cp1252", "windows-1252"),
    "re-saved as utf-8": ("", meta("shift_jis"), JA, "utf-8", "utf-8"),
    "utf-8 called latin-1": ("iso-8859-1", "", FR, "utf-8", "utf-8"),
    "shift_jis called utf-8": ("utf-8", "", JA, "cp932", "shift_jis"),
    "shift_jis called latin-1": ("iso-8859-1", "", JA, "cp932", "shift_jis"),
    "shift_jis called euc-jp": ("euc-jp", "", JA, "cp932", "shift_jis"),
    "euc-jp called shift_jis": ("shift_jis", "", JA, "euc_jp", "euc-jp"),
    "cyrillic called latin-1": ("iso-8859-1", "", RU, "cp1251", "windows-1251"),
    "server's default, right meta": ("iso-8859-1", meta("l2"), PL, "l2", "iso-8859-2"),
    "kanji alone keep their label": ("euc-jp", "", "中国山東省青島市南区中山路一号" * 9, "euc_jp", "euc-jp"),
    "gbk that passes for utf-8": ("gbk", "", "通位", "gbk", "gbk"),
    "label the detector lacks": ("x-mac-cyrillic", "", RU, "mac-cyrillic", "x-mac-cyrillic"),
}


@pytest.mark.parametrize(("label", "markup", "text", "codec", "name"), CHOICES.values(), ids=CHOICES)
def test_choice(label, markup, text, codec, name):
    content_type = f"text/html; charset={label}" if label else "text/html"
    assert decode((markup + text).encode(codec), content_type) == (markup + text, name)


@pytest.mark.parametrize("name", ["utf-8", "utf-16le", "utf-16be"])
def test_a_bom_beats_every_label(name):
    assert decode(("\ufeff" + JA).encode(name), "text/html; charset=euc-jp") == (JA, name)


def test_plain_text_has_no_meta():
    assert decode(meta("koi8-r").encode(), markup=False).encoding == "utf-8"


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    ("codec", "name"), [("utf-8", "utf-8"), ("cp932", "shift_jis"), ("euc_jp", "euc-jp")]
)
def test_an_excerpt_cut_in_mid_character_costs_that_character(codec, name, labelled):
    half = (JA * 3).encode(codec)
    decoded = decode(half + "潮".encode(codec)[:1] + b"<p>" + half, f"a/b; charset={name}" * labelled)
    assert decoded == (f"{JA * 3}\ufffd<p>{JA * 3}", name)


@pytest.mark.parametrize(
    ("name", "body", "text"),
    [
        ("shift_jis", b"\x87\x40\x81\x60\xfb\xfc\x5c\xb1", "①～髙\\ｱ"),
        ("shift_jis", b"\x85\x9f\x82\xa0\xff", "\ufffdあ\ufffd"),
        ("euc-jp", b"\xad\xa1\xa1\xc1\xfc\xe2\xad\xea\xa1\xdd\x8e\xb1", "①～髙㈱－ｱ"),
        ("euc-jp", b"\xa9\xa1\xa4\xa2\x8f\xb0\xa1", "\ufffdあ丂"),
        ("iso-2022-jp", b"a\x1b$B-!!A$\x22\x1b(I1\x1b(J\\\x1b(B\\", "a①～あｱ¥\\"),
        ("gbk", b"\x80\x95\x32\x82\x36", "€𠀀"),
        ("gbk", b"\xa6\xd9", "︐"),
        ("big5", b"\x87\x7a", "㡵"),
        ("euc-kr", b"\x8c\x63", "똠"),
        ("big5", b"\xa3\xe1\xa4\x40", "€一"),
        ("windows-1252", b"\x80\x81\x93", "€\x81“"),
        ("utf-16le", b"\x00\xd8a\x00", "\ufffda"),
    ],
)
def test_decoders_are_the_standards(name, body, text):
    assert decode_as(body, name) == text


PIECES = [b"\x1b$B", b"\x1b(I", b"<meta charset=", codecs.BOM_UTF16_BE, JA.encode("cp932"), b"<\0", b"\x8f"]


@settings(deadline=None, derandomize=True, max_examples=500, database=None)
@given(
    st.lists(st.binary() | st.sampled_from(PIECES)).map(b"".join),
    st.sampled_from(sorted(set(webencodings.LABELS.values()))) | st.text(),
    st.sampled_from(["", "example.jp", "127.0.0.1", "[::1]", "a.xn--p1ai"]),
)
def test_any_bytes_give_valid_text(body, label, host):
    text, name = decode(body, f"text/html; charset={label}", host=host)
    assert text.encode().decode() == text
    assert name in webencodings.LABELS.values()
