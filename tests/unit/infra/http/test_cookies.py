import pytest

from tidecrawl.infra.http import cookie_header, cookies_after
from tidecrawl.infra.http.cookies import MAX_COOKIES, MAX_JAR_BYTES
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas.messages import Cookie

HERE = "https://www.shop.co.jp/a/b?c=/d"
PAST = "Thu, 01-Jan-1970 00:00:01 GMT"


def jar(url, *lines, cookies=()):
    return cookies_after(list(cookies), url, Response(headers=[("set-cookie", line) for line in lines]))


@pytest.mark.parametrize(
    ("lines", "url", "sent"),
    [
        (["a=1", " b = 2 ;HttpOnly"], HERE, "a=1; b=2"),
        (["a=1", "b=2", "a=3"], HERE, "a=3; b=2"),
        (['a="x, y"=', "b=", "bare"], HERE, 'a="x, y"=; b=; bare'),
        (["a=\xe3\x81\xa0", "b=\x85"], HERE, "a=\xe3\x81\xa0; b=\x85"),
        (["a=1\r\nX: y", "=", "", "b=" + "x" * 4096], HERE, ""),
        (["a=1"], "http://www.shop.co.jp:8080/a", "a=1"),
        (["a=1"], "https://www.shop.co.jp/ab", ""),
        (["a=1; Path=relative"], "https://www.shop.co.jp/", ""),
        (["a=1; Path=/", "a=2; path=/a/"], HERE, "a=2; a=1"),
        (["a=1"], "https://x.www.shop.co.jp/a", ""),
        (["a=1; Domain=.SHOP.co.jp"], "https://img.shop.co.jp/a", "a=1"),
        (["a=1; Domain=shop.co.jp"], "https://myshop.co.jp/a", ""),
        (["a=1; Domain=co.jp", "b=1; Domain=jp"], HERE, ""),
        (["a=1; Domain=other.jp"], "https://other.jp/a", ""),
        (["a=1; Secure"], HERE, "a=1"),
        (["a=1; Secure"], "http://www.shop.co.jp/a", ""),
        (["a=1", "a=; Max-Age=0"], HERE, ""),
        (["a=1", f"a=; Expires={PAST}"], HERE, ""),
        (["a=1; expires=Sun Nov  6 08:49:37 94"], HERE, ""),
        ([f"a=1; Max-Age=60; Expires={PAST}"], HERE, "a=1"),
        (["a=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT", "b=2; Expires=0; Max-Age=x"], HERE, "a=1; b=2"),
        (["a=1; Expires=31 Feb 1999 00:00:00", "b=2; Max-Age=" + "9" * 5000], HERE, "a=1; b=2"),
    ],
)
def test_what_is_sent(lines, url, sent):
    assert cookie_header(jar(HERE, *lines), url) == sent


@pytest.mark.parametrize(
    ("setter", "domain", "reader", "sent"),
    [
        ("a.github.io", "github.io", "b.github.io", ""),
        ("github.io", "github.io", "b.github.io", ""),
        ("github.io", "github.io", "github.io", "a=1"),
        ("127.0.0.1", "0.0.1", "127.0.0.1", ""),
        ("127.0.0.1", "127.0.0.1", "127.0.0.1", "a=1"),
        ("localhost", "localhost", "localhost", "a=1"),
    ],
)
def test_shared_suffixes_and_addresses(setter, domain, reader, sent):
    assert cookie_header(jar(f"http://{setter}/", f"a=1; Domain={domain}"), f"http://{reader}/") == sent


def test_a_later_response_changes_a_copy_of_the_jar():
    first = jar(HERE, "a=1", "b=2")
    second = cookies_after(first, HERE, Response(headers=[("set-cookie", "a=; Max-Age=-1")]))
    assert (cookie_header(first, HERE), cookie_header(second, HERE)) == ("a=1; b=2", "b=2")


@pytest.mark.parametrize("value", ["1", "x" * 4000])
def test_the_jar_is_bounded_and_keeps_the_newest(value):
    cookies = jar(HERE, *(f"c{n}={value}" for n in range(1000)))
    assert len(cookies) <= MAX_COOKIES and len(cookie_header(cookies, HERE)) <= MAX_JAR_BYTES
    assert cookies[-1].name == "c999"


@pytest.mark.parametrize("value", ["1\r\nX: y", "1; admin=1", "あ"])
def test_a_forged_cookie_is_not_sent(value):
    assert cookie_header([Cookie("a", value, "www.shop.co.jp")], HERE) == ""
