"""What goes on the wire, and how connections and names are kept."""

import asyncio
import socket

import psutil
import pytest

from tests.support.raw_servers import closing, endless, ok, rig_fixture  # noqa: F401
from tidecrawl.infra.http import connector, cookie_header, cookies_after, resolver
from tidecrawl.infra.http.response import Failure
from tidecrawl.schemas.errors import SettingError
from tidecrawl.schemas.urls import normalise


def sockets_to(*servers):
    ports = {server.port for server in servers}
    return [c for c in psutil.Process().net_connections("tcp") if c.raddr and c.raddr.port in ports]


async def test_the_request_is_honest_and_has_nothing_more(rig):
    server = await rig.serve(ok(b"hello", b"X-Name: \x82\xa0"))
    fetcher = rig.fetcher(user_agent="mybot/1 (me@example.com)", accept_language="ja")
    response = await fetcher.get(server.url, headers={"accept": "image/*", "Cookie": ""})
    assert (response.status, response.body, response.received, response.failure) == (200, b"hello", 5, None)
    assert response.header("x-name") == "\x82\xa0"
    assert server.requests[0].decode().split("\r\n") == [
        "GET / HTTP/1.1",
        f"Host: 127.0.0.1:{server.port}",
        "User-Agent: mybot/1 (me@example.com)",
        "Accept-Encoding: gzip, deflate, br, zstd",
        "Accept-Language: ja",
        "Accept: image/*",
        "",
        "",
    ]


@pytest.mark.parametrize(
    "target", ["/a?", "//a//b", "/%7e%2f%zz%", "/a|b[c]?d={e}^`\\|", "/?b=1&a=%82%a0+", "/a;b=@:", "/?a?b"]
)
async def test_the_target_goes_out_as_written(rig, target):
    server = await rig.serve(ok())
    await rig.fetcher().get(server.url[:-1] + target)
    assert server.requests[0].startswith(f"GET {target} HTTP/1.1\r\n".encode())


@pytest.mark.parametrize(
    "host", ["xn--i-7iq.ws", "a_b.test", "dot.test.", "-a-.test", "ab--c.test", "localhost"]
)
async def test_odd_hosts(rig, host):
    server = await rig.serve(ok())
    assert (await rig.fetcher().get(normalise(f"http://{host}:{server.port}/"))).body == b"hello"
    assert f"\r\nHost: {host}:{server.port}\r\n".encode() in server.requests[0]


async def test_an_at_sign_in_the_path_is_no_userinfo(rig):
    server = await rig.serve(ok())
    await rig.fetcher().get(f"http://127.0.0.1:{server.port}/a@b")
    assert server.requests[0].startswith(b"GET /a@b HTTP/1.1\r\nHost: 127.0.0.1:")
    assert b"Authorization" not in server.requests[0]


async def test_cookies_are_sent_byte_for_byte_and_only_when_given(rig):
    server = await rig.serve(ok(b"", b"Set-Cookie: a=\x82\xa0\xff; Path=/"))
    fetcher = rig.fetcher()
    jar = cookies_after([], server.url, await fetcher.get(server.url))
    await fetcher.get(server.url, headers={"Cookie": cookie_header(jar, server.url)})
    await fetcher.get(server.url)
    assert b"\r\nCookie: a=\x82\xa0\xff\r\n" in server.requests[1]
    assert b"Cookie" not in server.requests[2]


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("a b", {}),
        ("\r\nX: y", {}),
        ("あ", {}),
        ("", {"A": "b\r\nX: y"}),
        ("", {"A b": "c"}),
        ("", {"A": "あ"}),
    ],
)
async def test_what_cannot_be_sent_is_not(rig, path, headers):
    server = await rig.serve(ok())
    assert (await rig.fetcher().get(server.url + path, headers=headers)).failure == Failure.BAD_REQUEST
    assert not server.writers


async def test_a_connection_is_kept_and_a_disconnect_is_not_retried(rig):
    server = await rig.serve(ok(), ok(), closing(b""), ok())
    fetcher = rig.fetcher()
    failures = [(await fetcher.get(server.url)).failure for _ in range(3)]
    assert failures == [None, None, Failure.DISCONNECTED]
    assert (len(server.requests), len(server.writers)) == (3, 1)


@pytest.mark.parametrize("seen_by_the_loop", [True, False])
@pytest.mark.parametrize("farewell", [b"", b"HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n"])
async def test_a_connection_that_the_server_has_left_is_not_used(rig, farewell, seen_by_the_loop):
    server = await rig.serve(ok())
    fetcher = rig.fetcher()
    await fetcher.get(server.url)
    with socket.fromfd(server.writers[0].get_extra_info("socket").fileno(), socket.AF_INET, 1) as raw:
        raw.send(farewell) if farewell else raw.shutdown(socket.SHUT_WR)
    if seen_by_the_loop:
        await asyncio.sleep(0.05)
    assert (await fetcher.get(server.url)).body == b"hello"
    assert len(server.writers) == 2


async def test_a_connection_about_to_time_out_is_not_used(rig):
    server = await rig.serve(ok(b"", b"Keep-Alive: timeout=1, max=100"))
    fetcher = rig.fetcher()
    for _ in range(2):
        await fetcher.get(server.url)
    assert len(server.writers) == 2


@pytest.mark.parametrize(
    ("reply", "options", "failure"),
    [
        (b"", {"timeout": 0.2}, Failure.TIMEOUT),
        (endless(b"HTTP/1.1 200 OK\r\n\r\n", b"a", 0.01), {"timeout": 0.2}, Failure.TIMEOUT),
        (endless(b"HTTP/1.1 200 OK\r\n\r\n", b"a" * 9999), {"max_bytes": 50_000}, Failure.TOO_LARGE),
        (endless(b"HTTP/1.1 200 OK\r\n\r\n", b"a" * 9999), {"max_bytes": 50_000, "truncate": True}, None),
        (endless(b"HTTP/1.1 200 OK\r\nA: ", b"a" * 9999), {}, Failure.HEADERS_TOO_LARGE),
    ],
)
async def test_the_socket_is_closed_before_giving_up(rig, reply, options, failure):
    server = await rig.serve(reply)
    assert (await rig.fetcher().get(server.url, **options)).failure == failure
    assert not sockets_to(server)


async def test_cancellation_passes_through_and_closes_the_socket(rig):
    server = await rig.serve(b"")
    task = asyncio.create_task(rig.fetcher().get(server.url))
    while not server.requests:
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await asyncio.wait_for(server.tasks[0], 30)


async def test_a_thousand_requests_are_in_flight_at_once(rig):
    everyone = asyncio.Barrier(1000)

    async def reply(reader, writer):
        await everyone.wait()
        writer.write(ok())

    server = await rig.serve(reply)
    fetcher = rig.fetcher(timeout=120)
    responses = await asyncio.gather(
        *(fetcher.get(f"http://h{n}.localhost:{server.port}/") for n in range(1000))
    )
    assert {response.body for response in responses} == {b"hello"}


async def test_idle_connections_and_cached_names_are_bounded(rig, monkeypatch):
    monkeypatch.setattr(connector, "MAX_IDLE", 5)
    monkeypatch.setattr(resolver, "CACHE_SIZE", 10)
    server = await rig.serve(ok())
    fetcher = rig.fetcher()
    for n in [*range(20), 10, 0]:
        await fetcher.get(f"http://h{n}.test:{server.port}/")
    await asyncio.sleep(0.01)
    assert len(sockets_to(server)) == 5
    assert len(rig.dns.asked) == 21  # h10 was still cached, and h0 was not


async def test_dns_and_connect_failures(rig):
    fetcher = rig.fetcher()
    response = await fetcher.get("http://missing.test/")
    assert response.failure == Failure.DNS and "missing.test" in response.detail
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        response = await fetcher.get(f"http://127.0.0.1:{unused.getsockname()[1]}/")
    assert response.failure == Failure.CONNECT and "refused" in response.detail


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "2130706433", "[::ffff:127.0.0.1]", "localhost", "inside.test"]
)
async def test_loopback_is_refused_without_a_connection(rig, host):
    server = await rig.serve(ok())
    response = await rig.fetcher(allow_networks=()).get(normalise(f"http://{host}:{server.port}/"))
    assert response.failure == Failure.ADDRESS_REFUSED and "--allow-network" in response.detail
    assert not server.writers


async def test_a_pooled_connection_serves_only_a_request_that_is_exempt(rig):
    server = await rig.serve(ok())
    fetcher = rig.fetcher(allow_networks=())
    assert (await fetcher.get(f"http://mine.test.:{server.port}/", exempt=True)).status == 200
    assert (await fetcher.get(f"http://other.test:{server.port}/")).failure == Failure.ADDRESS_REFUSED
    assert (await fetcher.get(f"http://mine.test.:{server.port}/")).failure == Failure.ADDRESS_REFUSED
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("nameservers", ("not an address",)),
        ("proxy", "http://me:secret@host:port"),
        ("proxy", "http://me:1/secret@host:1"),
        ("ca_file", __file__),
        ("insecure_hosts", ("*",)),
    ],
)
async def test_a_bad_setting_is_named(rig, name, value):
    with pytest.raises(SettingError, match=f"fetch.{name}") as raised:
        rig.fetcher(**{name: value})
    assert "secret" not in str(raised.value)
