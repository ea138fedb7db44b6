import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidecrawl.schemas import urls
from tidecrawl.schemas.errors import UrlError
from tidecrawl.schemas.urls import fingerprint, host_of, normalise, site_of, with_scheme


def normalised_or_none(text, base=None):
    try:
        return normalise(text, base)
    except UrlError:
        return None


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("HTTP://A.Test", "http://a.test/"),
        ("http://a.test:80/Path?Q=V#part", "http://a.test/Path?Q=V"),
        ("https://a.test:443/", "https://a.test/"),
        ("https://a.test:80/", "https://a.test:80/"),
        ("http://日本語.jp/あ?い", "http://xn--wgv71a119e.jp/%E3%81%82?%E3%81%84"),
        ("http://ａ。ｔｅｓｔ/", "http://a.test/"),
        ("http://i❤.ws", "http://xn--i-7iq.ws/"),
        ("http://a.test/%7e?b=2&a=%2f", "http://a.test/%7e?b=2&a=%2f"),
        ("http://a.test/%82%A0", "http://a.test/%82%A0"),
        (" http://a.test/a/../b c\r\n", "http://a.test/b%20c"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://[0:0::1]:80/", "http://[::1]/"),
    ],
)
def test_normalise(text, url):
    assert normalise(text) == url


REFUSED = {
    "empty": ("", "invalid_url"),
    "no scheme": ("a.test/page", "invalid_url"),
    "no host": ("http://", "invalid_url"),
    "bad port": ("http://a.test:99999/", "invalid_url"),
    "lone surrogate": ("http://a.test/\ud800", "invalid_url"),
    "long host": ("http://" + "a." * 130 + "test/", "invalid_url"),
    "mail": ("mailto:a@a.test", "unsupported_scheme"),
    "file": ("file:///a", "unsupported_scheme"),
    "long": ("http://a.test/" + "a" * 17_000, "url_too_long"),
    "long once escaped": ("http://a.test/" + "あ" * 2000, "url_too_long"),
}


@pytest.mark.parametrize(("text", "reason"), REFUSED.values(), ids=REFUSED)
def test_refusals_have_a_reason(text, reason):
    with pytest.raises(UrlError) as caught:
        normalise(text)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/?a=1&b=2", "/?b=2&a=1", True),
        ("/?a=1&&", "/?a=1", True),
        ("/?", "/", True),
        ("/~a", "/%7e%61", True),
        ("/あ", "/%e3%81%82", True),
        ("/?q=a+b", "/?q=a%20b", True),
        ("/?%62=1&a=2", "/?a=2&b=1", True),
        ("/a%2fb", "/a%2Fb", True),
        ("/a", "/A", False),
        ("/a", "/a/", False),
        ("/a%2Fb", "/a/b", False),
        ("/a%3Fb", "/a?b", False),
        ("/a+b", "/a%20b", False),
        ("/%2541", "/%41", False),
        ("/%82%A0", "/%82%A2", False),
        ("/?a=1&a=2", "/?a=2&a=1", False),
        ("/?a=1%26b=2", "/?a=1&b=2", False),
        ("/?q=a%2Bb", "/?q=a+b", False),
    ],
)
def test_which_urls_are_the_same(one, other, same):
    first, second = (fingerprint(normalise("http://a.test" + target)) for target in (one, other))
    assert (first == second) is same


@pytest.mark.parametrize(
    ("text", "scheme"),
    [
        ("a.test/page", "https://"),
        ("日本語.jp", "https://"),
        ("a.test:443", "https://"),
        ("a.test?mail=a@b.test", "https://"),
        ("a.test:80", "http://"),
        ("a.test:8080/page", "http://"),
        ("localhost:8000", "http://"),
        ("127.0.0.1/page", "http://"),
        ("[::1]:8000", "http://"),
        ("http://a.test", ""),
        ("mailto:a@a.test", ""),
        ("a@a.test", ""),
        ("/a.html", ""),
        ("word", ""),
        ("two words.", ""),
        ("42", ""),
        ("3.14", ""),
    ],
)
def test_with_scheme(text, scheme):
    assert with_scheme(text) == scheme + text


def test_with_scheme_leaves_the_length_limit_to_the_gate():
    text = "a.test/".ljust(urls.MAX_URL_LENGTH - len("http://"), "a")
    assert with_scheme(text) == text


@pytest.mark.parametrize(
    ("url", "origin", "host", "site", "domain"),
    [
        ("https://u:p@w.a.co.jp:8/x@y", "https://w.a.co.jp:8", "w.a.co.jp", "a.co.jp", "a.co.jp"),
        ("http://a.myshopify.com/", "http://a.myshopify.com", *["a.myshopify.com"] * 2, "myshopify.com"),
        ("http://w.a.test./", "http://w.a.test.", "w.a.test", "a.test", "a.test"),
        ("http://127.1.2.3:81/", "http://127.1.2.3:81", *["127.1.2.3"] * 3),
        ("http://[::1]:81/", "http://[::1]:81", *["[::1]"] * 3),
        ("http://localhost/", "http://localhost", *["localhost"] * 3),
    ],
)
def test_who_answers_for_a_url(url, origin, host, site, domain):
    assert (urls.origin_of(url), host_of(url)) == (origin, host)
    assert (site_of(host), urls.domain_of(host)) == (site, domain)


@pytest.mark.parametrize(
    ("authority", "address"),
    [("127.1", True), ("255.0.10.199", True), ("[::1]", True), ("a.1..", False), ("1.2.3.999..", False)],
)
def test_is_address(authority, address):
    assert urls.is_address(host_of(normalise(f"http://{authority}/"))) is address


PIECES = st.lists(st.sampled_from([*"/\\?#&=%+.:@ あa", "%2e", "%2F", ".."]) | st.text(max_size=3)).map(
    "".join
)


@settings(deadline=None, max_examples=300)
@given(st.sampled_from(["", "http://", "https://a.test", "http://a.test/"]), PIECES)
def test_normalising_twice_changes_nothing(start, rest):
    if url := normalised_or_none(with_scheme(start + rest)):
        assert normalise(url) == with_scheme(url) == url
        assert url.endswith(urls.target_of(url))
        assert host_of(normalise(urls.origin_of(url))) == host_of(url)
