import asyncio
import http.client
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
import zlib
from contextlib import closing
from email.utils import parsedate_to_datetime
from itertools import islice
from urllib.parse import urlsplit

import aiodns
import brotli
import psutil
import pytest
import trafilatura
import trustme
import zstandard

from tidecrawl.infra import simweb as sim
from tidecrawl.infra.simweb import Article, Hit, Host, SimWeb, Status, Text
from tidecrawl.infra.simweb.audit import peak_concurrency, violations
from tidecrawl.infra.simweb.demo import demo_hosts, demo_urls
from tidecrawl.schemas.errors import TidecrawlError


def connect(web, index=0):
    host = web.host(index)
    return closing(
        http.client.HTTPConnection(host if host[0].isdigit() else "127.0.0.1", web.port(index), 60)
    )


def get(web, target="/", index=0, **headers):
    with connect(web, index) as connection:
        connection.request("GET", target, headers={"Host": web.host(index), **headers})
        response = connection.getresponse()
        response.body = response.read()
        return response


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


@pytest.fixture(scope="module")
def web():
    with SimWeb([Host(), Host(name="*.shop.test"), Host(name="日本語.test", default=Text("named"))]) as web:
        yield web


@pytest.fixture
def serve(web):
    """Sets the first host, and returns a reader of the hits from then on."""

    def serve(default=None, **options):
        web.replace(0, Host(default=default or Article(), **options))
        before = len(web.log())
        return lambda: web.log()[before:]

    return serve


def test_requests_share_a_connection_and_are_logged(web, serve):
    hits = serve(latency=0.02)
    with connect(web) as connection:
        for target in ("/robots.txt", "/a%2f?b"):
            connection.request("GET", target, headers={"User-Agent": "bot", "Cookie": "a=b"})
            connection.getresponse().read()
    received = time.time()
    first, second = hits()
    assert (first.status, second.status, second.target) == (404, 200, "/a%2f?b")
    assert (second.host, second.port, second.user_agent, second.cookie) == (
        web.host(0),
        web.port(0),
        "bot",
        "a=b",
    )
    assert first.connection == second.connection
    assert first.start + 0.015 < first.end < second.start < second.end < received
    assert not first.hung_up


def test_default_pages_are_distinct_repeatable_articles(web, serve):
    serve()
    pages = [get(web, f"/{number}") for number in range(12)]
    texts = {trafilatura.extract(page.body, fast=True).partition("\n")[2] for page in pages}
    assert len(texts) == 12
    assert all(len(text) > 200 for text in texts)
    assert {text.isascii() for text in texts} == {True, False}
    assert all(len(page.body) == 2048 and page.getheader("Set-Cookie") for page in pages)
    assert get(web, "/0").body == pages[0].body


def test_an_article_in_shift_jis_and_gzip(web, serve):
    serve(Article(5000, "ja", "shift_jis", gzip=True))
    body = zlib.decompress(get(web).body, 31)
    assert len(body) == 5000
    assert "ました。" in body.decode("shift_jis")


def test_the_closest_route_answers(web, serve):
    serve(routes={route: Text(route) for route in ("/a*", "/a/b*", "/a/b", "/a/b?c")})
    answers = [get(web, target).body for target in ("/ax", "/a/bx", "/a/b?x", "/a/b?c")]
    assert answers == [b"/a*", b"/a/b*", b"/a/b", b"/a/b?c"]


def test_a_sequence_runs_for_each_url(web, serve):
    serve(sim.Sequence([Status(500), Article()]))
    assert [get(web, target).status for target in ("/a", "/a", "/b", "/a")] == [500, 200, 500, 200]


@pytest.mark.parametrize(
    ("behaviour", "target", "header", "value"),
    [
        (sim.Redirect(b"/\x82\xa0"), "/", "Location", "/\x82\xa0"),
        (sim.Redirect("/", set_cookie="a=b"), "/", "Set-Cookie", "a=b"),
        (sim.CookieGate(), "/a?b", "Location", "/a?b"),
        (sim.RedirectLoop(), "/a", "Location", "/a?hop=1"),
        (sim.RedirectLoop(), "/a?hop=1", "Location", "/a"),
        (sim.RedirectLoop(None), "/a?hop=1", "Location", "/a?hop=2"),
        (Status(429, retry_after=7), "/", "Retry-After", "7"),
        (sim.OddContentEncoding(), "/", "Content-Encoding", "none"),
        (sim.Bytes(b"", headers={"X-Raw": b"\xff"}), "/", "X-Raw", "\xff"),
        (sim.HugeHeaders(1, 14_000), "/", "X-Filler-0", "x" * 14_000),
    ],
    ids=lambda value: type(value).__name__,
)
def test_headers(web, serve, behaviour, target, header, value):
    serve(behaviour)
    assert get(web, target).getheader(header) == value


@pytest.mark.parametrize(
    ("behaviour", "part", "count"),
    [
        (sim.NestedTags(), b"<div>", 100_000),
        (sim.ManyLinks(), b"<a ", 1_000_000),
        (sim.ScriptOnly(), b"<script>", 1),
        (
            sim.MetaRefresh("/b", noscript=True),
            b'<noscript><meta http-equiv="refresh" content="0; url=/b">',
            1,
        ),
        (sim.Drip(interval=0), b"</html>", 1),
        (sim.Slow(0.01), b"</html>", 1),
        (sim.CookieGate(), b"</html>", 1),
        (sim.WrongLength(-100), b"</html>", 0),
    ],
)
def test_bodies(web, serve, behaviour, part, count):
    serve(behaviour)
    assert get(web, Cookie="a=b; gate=open").body.count(part) == count


@pytest.mark.parametrize(
    ("behaviour", "error"),
    [
        (sim.WrongLength(), http.client.IncompleteRead),
        (sim.ResetMidBody(), ConnectionResetError),
        (sim.Disconnect(), http.client.RemoteDisconnected),
        (sim.HugeHeaders(count=40, size=100_000), http.client.LineTooLong),
    ],
)
def test_broken_responses(web, serve, behaviour, error):
    serve(behaviour)
    with pytest.raises(error):
        get(web)


def test_binary_labelled_as_html(web, serve):
    serve(sim.BinaryAsHtml())
    response = get(web)
    assert response.getheader("Content-Type") == "text/html"
    assert b"\0" in response.body


@pytest.mark.parametrize(
    ("encoding", "unpack"),
    [
        ("gzip", lambda body: zlib.decompress(body, 31)),
        ("br", brotli.decompress),
        ("zstd", lambda body: zstandard.decompress(body, 1 << 23)),
    ],
)
def test_bombs(web, serve, encoding, unpack):
    serve(sim.Bomb(5_000_000, encoding))
    body = get(web).body
    assert len(body) < 10_000
    assert len(unpack(body)) == 5_000_000


@pytest.mark.parametrize(
    ("host", "read"),
    [
        ({"latency": 600}, 0),
        ({"default": sim.Hang()}, 0),
        ({"default": sim.Drip()}, 1),
        ({"default": sim.Endless()}, 5_000_000),
    ],
)
def test_a_hang_up_ends_the_hit(web, serve, host, read):
    hits = serve(**host)
    with connect(web) as connection:
        connection.request("GET", "/")
        if read:
            assert len(connection.getresponse().read(read)) == read
        assert wait_for(hits)[0].in_flight
    wait_for(lambda: not hits()[0].in_flight)
    assert (hits()[0].hung_up, hits()[0].status) == (True, 200 if read else 0)


@pytest.mark.parametrize("latency", [0.5, 600])
def test_a_stalled_server_does_not_blame_a_client_that_hung_up(web, serve, latency):
    hits = serve(latency=latency)
    with connect(web) as connection:
        connection.request("GET", "/")
        wait_for(hits)
        web._process.send_signal(signal.SIGSTOP)
    time.sleep(0.8)
    web._process.send_signal(signal.SIGCONT)
    serve()
    get(web)
    assert violations(hits(), 0.7) == []


async def test_names_resolve_and_are_served(web):
    resolver = aiodns.DNSResolver(nameservers=[web.nameserver])
    for name in ("a.b.Shop.test", web.host(2)):
        assert [record.data.addr for record in (await resolver.query_dns(name, "A")).answer] == ["127.0.0.1"]
    with pytest.raises(aiodns.error.DNSError) as caught:
        await resolver.query_dns("shop.test", "A")
    assert caught.value.args[0] == aiodns.error.ARES_ENOTFOUND
    await resolver.close()
    assert (await asyncio.to_thread(get, web, index=2)).body == b"named"
    assert b"tea.shop.test" in get(web, index=1, Host="tea.shop.test:1").body
    assert get(web, index=1, Host="other.test").status == 421


def test_tls(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    authority.issue_cert("a.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "a.pem")
    with SimWeb([Host(name="a.test", tls=sim.Tls(tmp_path / "a.pem"))]) as web:
        assert web.url(0).startswith("https://a.test:")
        plain = socket.create_connection(("127.0.0.1", web.port(0)))
        with context.wrap_socket(plain, server_hostname="a.test") as secure:
            secure.sendall(b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n")
            assert secure.recv(12) == b"HTTP/1.1 200"
        assert [hit.hung_up for hit in web.log()] == [False]
    with (
        pytest.raises(TidecrawlError, match="No such file"),
        SimWeb([Host(tls=sim.Tls(tmp_path / "absent"))]),
    ):
        pass


def test_thousands_of_hosts_listen_on_loopback_only():
    with SimWeb([Host()] * 3000) as web:
        assert len({web.host(index) for index in range(3000)}) == 3000
        assert get(web, index=2999).status == 200
        sockets = psutil.Process(web.pid).net_connections()
        assert {listener.laddr.ip.partition(".")[0] for listener in sockets} == {"127"}


def test_hosts_get_names_where_there_is_one_loopback_address(monkeypatch):
    monkeypatch.setattr("tidecrawl.infra.simweb.web.has_many_addresses", lambda: False)
    with SimWeb([Host(), Host(default=Text("second"))]) as web:
        assert (web.host(1), get(web, index=1).body) == ("host-1.test", b"second")


PARENT = """
import signal, sys
from tidecrawl.infra.simweb import Host, SimWeb
signal.signal(signal.SIGINT, lambda *_: None)
with SimWeb([Host()]) as web:
    while True:
        print(web.pid, len(web.log()), flush=True)
        sys.stdin.readline()
"""


def test_the_server_outlives_ctrl_c_but_not_its_parent():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", PARENT], start_new_session=True, **pipes) as parent:
        try:
            first = parent.stdout.readline()
            os.killpg(parent.pid, signal.SIGINT)
            parent.stdin.write(b"\n")
            assert parent.stdout.readline() == first
            server = psutil.Process(int(first.split()[0]))
        finally:
            parent.kill()

    def ended():
        try:
            return server.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(ended)


def hit(start, end, host="a", **fields):
    return Hit(host, 80, "/", {}, start, end, **fields)


AUDITS = {
    "polite": ([hit(0, 1), hit(2, 3)], []),
    "other hosts": ([hit(0, 1), hit(0, 1, "b")], []),
    "gap counts from the end": ([hit(0, 1), hit(1.99, 3)], ["under the floor"]),
    "floor by host": ([hit(0, 1, "b"), hit(3, 4, "b")], ["under the floor"]),
    "two inside one": ([hit(5, 6), hit(0, 9), hit(1, 2)], ["overlaps", "overlaps"]),
    "Retry-After holds": ([hit(0, 1, retry_at=9), hit(3, 4), hit(6, 7), hit(9, 9)], ["Retry-After"] * 2),
    "hang-up": ([hit(0, 1, hung_up=True), hit(1.9, 3)], []),
    "hang-up noticed late": ([hit(0, 5, hung_up=True, lag=4), hit(2, 3)], []),
    "rude after a hang-up": ([hit(0, 1, hung_up=True), hit(1.5, 3)], ["under the floor"]),
}


@pytest.mark.parametrize(("hits", "phrases"), AUDITS.values(), ids=AUDITS)
def test_audit(hits, phrases):
    for line, phrase in zip(violations(hits, {"a": 1, "b": 5}.get), phrases, strict=True):
        assert phrase in line


def test_the_audit_catches_an_overlap_and_a_disallowed_path(web, serve):
    hits = serve(routes={"/private": sim.Hang()})
    with connect(web) as connection:
        connection.request("GET", "/private")
        wait_for(hits)
        get(web)
        disallowed, overlap = violations(hits(), 0, lambda hit: hit.path == "/private")
        assert peak_concurrency(hits()) == 2
    assert "/private is disallowed" in disallowed
    assert "overlaps /private" in overlap


def test_the_audit_tells_a_hasty_client_from_a_patient_one(web, serve):
    hits = serve()
    for _ in range(5):
        get(web)
        time.sleep(0.02)
    assert (violations(hits(), 0.02), peak_concurrency(hits())) == ([], 1)
    assert len(violations(hits(), 600)) == 4


@pytest.mark.parametrize("as_date", [False, True])
def test_the_audit_catches_an_ignored_retry_after(web, serve, as_date):
    hits = serve(Status(503, retry_after=600, as_date=as_date))
    value = get(web).getheader("Retry-After")
    get(web)
    [line] = violations(hits(), 0)
    assert "before Retry-After" in line
    first = hits()[0]
    assert first.retry_at == (parsedate_to_datetime(value).timestamp() if as_date else first.end + 600)


def test_the_demo_reaches_every_host_with_repeats_and_bad_lines():
    with SimWeb(demo_hosts(), keep_log=False) as web:
        lines = list(islice(demo_urls(web), 3000))
        assert lines == list(islice(demo_urls(web), 3000))
        hosts = {urlsplit(line).hostname for line in lines}
        assert hosts == {None, *map(web.host, range(len(web.hosts)))}
        assert 2700 < len(set(lines)) < 2980
        assert b"Disallow" in get(web, "/robots.txt").body
        assert web.log() == []
