"""TLS faults are named and can be let through for one host. The same holds behind a proxy."""

import asyncio
import socket
import ssl
from datetime import UTC, datetime

import pytest
import trustme

from tests.support.raw_servers import closing, ok, rig_fixture  # noqa: F401
from tidecrawl.infra.http.response import Failure

ROOT = trustme.CA()


@pytest.fixture
def ca_file(tmp_path):
    ROOT.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


def serving(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


def good():
    return serving(ROOT.issue_cert("*.site.test", "127.0.0.1"))


def wrong_name():
    return serving(ROOT.issue_cert("other.test"))


def expired():
    return serving(ROOT.issue_cert("*.site.test", not_after=datetime(2020, 1, 1, tzinfo=UTC)))


def no_intermediate():
    certificate = ROOT.create_child_ca().issue_cert("*.site.test")
    key, leaf = certificate.private_key_pem.bytes(), certificate.cert_chain_pems[0].bytes()
    return serving(trustme.LeafCert(key, leaf, []))


def tls_1_0():
    context = good()
    context.set_ciphers("ALL:@SECLEVEL=0")
    with pytest.warns(DeprecationWarning):
        context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1
    return context


@pytest.mark.parametrize("host", ["www.site.test", "www.site.test.", "a_b.site.test", "127.0.0.1"])
async def test_https_keeps_its_connection(rig, ca_file, host):
    server, fetcher = await rig.serve(ok(), ssl=good()), rig.fetcher(ca_file=ca_file)
    for _ in range(2):
        assert (await fetcher.get(f"https://{host}:{server.port}/")).body == b"hello"
    assert len(server.writers) == 1


@pytest.mark.parametrize("host", ["www.site.test", "a_b.site.test"])
@pytest.mark.parametrize(
    ("context", "failure"),
    [
        (wrong_name, Failure.BAD_CERTIFICATE),
        (expired, Failure.BAD_CERTIFICATE),
        (no_intermediate, Failure.MISSING_INTERMEDIATE),
        (tls_1_0, Failure.TLS),  # asyncio's server hangs up without saying why
    ],
)
async def test_a_fault_is_named_and_the_setting_lets_it_through(rig, ca_file, host, context, failure):
    server = await rig.serve(ok(), ssl=context())
    url = f"https://{host}:{server.port}/"
    response = await rig.fetcher(ca_file=ca_file, insecure_hosts=("site.test", "*.ite.test")).get(url)
    assert response.failure == failure and f"add {host} to fetch.insecure_hosts" in response.detail
    assert not server.requests
    for pattern in (host.upper(), "*.site.test"):
        assert (await rig.fetcher(insecure_hosts=(pattern,)).get(url)).body == b"hello"


async def test_a_server_that_says_it_has_only_legacy_tls(rig):
    def shake_hands(listener, context):
        with listener.accept()[0] as connection, pytest.raises(ssl.SSLError):
            context.wrap_socket(connection, server_side=True)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        response, _ = await asyncio.gather(
            rig.fetcher().get(f"https://127.0.0.1:{listener.getsockname()[1]}/"),
            asyncio.to_thread(shake_hands, listener, tls_1_0()),
        )
    assert response.failure == Failure.LEGACY_TLS and "fetch.insecure_hosts" in response.detail


async def test_a_body_may_end_without_a_tls_shutdown(rig, ca_file):
    async def reply(reader, writer):
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nhello")
        await asyncio.sleep(0.05)
        writer.transport.abort()

    server = await rig.serve(reply, ssl=good())
    response = await rig.fetcher(ca_file=ca_file).get(f"https://127.0.0.1:{server.port}/")
    assert (response.detail, response.body) == ("", b"hello")


async def test_https_to_a_plain_port(rig):
    async def refuse(reader, writer):
        await reader.read(1)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as listener:
        response = await rig.fetcher().get(f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}/")
    assert response.failure == Failure.TLS


def tunnel_to(server):
    async def pump(reader, writer):
        while data := await reader.read(65_536):
            writer.write(data)
        writer.close()

    async def reply(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        try:
            await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))
        finally:
            far_writer.close()

    return reply


CREDENTIALS = b"proxy-authorization: basic bwu6c2vjqhjlda==\r\n"  # me:sec@ret, in lower case


def behind(rig, port, scheme="http", **settings):
    proxy = f"{scheme}://me:sec%40ret@127.0.0.1:{port}"
    return rig.fetcher(proxy=proxy, allow_networks=(), **settings)


async def test_http_through_a_proxy_that_alone_can_resolve_the_name(rig):
    proxy = await rig.serve(ok())
    assert (await behind(rig, proxy.port).get("http://missing.test/a|b?")).body == b"hello"
    assert proxy.requests[0].startswith(b"GET http://missing.test/a|b? HTTP/1.1\r\nHost: missing.test\r\n")
    assert CREDENTIALS in proxy.requests[0].lower()


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_https_through_a_proxy_keeps_its_password_from_the_server(rig, ca_file, scheme):
    server = await rig.serve(ok(), ssl=good())
    proxy = await rig.serve(tunnel_to(server), ssl=good() if scheme == "https" else None)
    fetcher = behind(rig, proxy.port, scheme, ca_file=ca_file)
    for _ in range(2):
        response = await fetcher.get("https://www.site.test/a", exempt=True)
        assert (response.detail, response.body) == ("", b"hello")
    [connect] = proxy.requests
    assert connect.startswith(b"CONNECT www.site.test:443 ") and CREDENTIALS in connect.lower()
    assert all(sent.startswith(b"GET /a ") and b"proxy" not in sent.lower() for sent in server.requests)


async def test_certificates_are_checked_through_a_proxy(rig, ca_file):
    proxy = await rig.serve(tunnel_to(await rig.serve(ok(), ssl=wrong_name())))
    response = await behind(rig, proxy.port, ca_file=ca_file).get("https://www.site.test/", exempt=True)
    assert response.failure == Failure.BAD_CERTIFICATE


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_proxy_failures_do_not_show_the_password(rig, scheme):
    proxy = await rig.serve(closing(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n"))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for port in (proxy.port, unused.getsockname()[1]):
            response = await behind(rig, port).get(f"{scheme}://www.site.test/", exempt=True)
            assert (response.failure, response.status) == (Failure.PROXY, 0)
            assert "fetch.proxy" in response.detail and "sec" not in response.detail


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "inside.test"])
async def test_targets_are_checked_behind_a_proxy(rig, host):
    proxy = await rig.serve(ok())
    response = await behind(rig, proxy.port).get(f"http://{host}:{proxy.port}/")
    assert response.failure == Failure.ADDRESS_REFUSED and not proxy.writers


async def test_a_proxy_in_the_environment_is_ignored(rig, monkeypatch):
    proxy = await rig.serve(ok(b"proxied"))
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (await rig.fetch(ok())).body == b"hello"
