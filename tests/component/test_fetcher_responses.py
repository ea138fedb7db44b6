"""Sloppy responses are read as a browser reads them. Hostile ones get a named failure."""

import gzip
import io
import random
import tracemalloc
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.raw_servers import closing, endless, in_pieces, ok, resetting, rig_fixture  # noqa: F401
from tidecrawl.infra.http.codings import Decoder
from tidecrawl.infra.http.failures import FetchError
from tidecrawl.infra.http.response import Failure

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = b"Content-Length: 5\r\n\r\nhello"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
CHUNKS = b"2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"
PAGE = b"<!doctype html>" + b"".join(b"<p>%d \xe3\x81\x82</p>" % (n * n) for n in range(30_000))

SLOPPY = {
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
    "no reason": b"HTTP/1.1 200\r\n" + HELLO,
    "Shift_JIS reason": b"HTTP/1.1 200 \x90\xac\x8c\xf7\r\n" + HELLO,
    "lower case and two spaces": b"http/1.1  200 ok\r\n" + HELLO,
    "version 2": b"HTTP/2 200\r\n" + HELLO,
    "junk first": b"\r\n\xef\xbb\xbf" + OK + HELLO,
    "interim responses": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: a\r\n\r\n" + OK + HELLO,
    "line without a colon": OK + b"PHP Warning\r\n" + HELLO,
    "space in a name": OK + b"Last Modified: x\r\nA : b\r\n: c\r\n" + HELLO,
    "folded header": OK + b"A: b\r\n c\r\n" + HELLO,
    "control characters": OK + b"A: b\x00\x01\x7f\r\n" + HELLO,
    "100 KB header": OK + b"A: " + b"b" * 100_000 + b"\r\n" + HELLO,
    "500 headers": OK + b"Set-Cookie: a=b\r\n" * 500 + HELLO,
    "length twice": OK + b"Content-Length: 5\r\n" + HELLO,
    "length not a number": closing(OK + b"Content-Length: -1\r\n\r\nhello"),
    "more than the length": OK + HELLO + b" and more",
    "length and chunks": OK + b"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n" + CHUNKS,
    "chunked twice": OK + b"Transfer-Encoding: Chunked\r\n" * 2 + b"\r\n" + CHUNKS,
    "chunk extension, trailer": CHUNKED + b"5;a=b\r\nhello\r\n0\r\nA: b\r\n\r\n",
    "space after a chunk size": CHUNKED + b"5  \r\nhello\r\n0\r\n\r\n",
    "chunks with bare line feeds": CHUNKED + b"5\nhello\n0\n\n",
    "closed after the last chunk": closing(CHUNKED + CHUNKS[:-2]),
    "junk after the chunks": CHUNKED + CHUNKS + b"junk",
    "ends at close": closing(b"HTTP/1.0 200 OK\r\n\r\nhello"),
    "upgrade offered": OK + b"Upgrade: h2\r\nConnection: Upgrade\r\n" + HELLO,
    "a byte at a time": in_pieces(CHUNKED + CHUNKS, 1),
}


@pytest.mark.parametrize("reply", SLOPPY.values(), ids=SLOPPY)
async def test_sloppy_responses_are_read_and_do_not_spoil_the_next(rig, reply):
    server, fetcher = await rig.serve(reply), rig.fetcher()
    for _ in range(2):
        response = await fetcher.get(server.url)
        assert (response.detail, response.status, response.body) == ("", 200, b"hello")


@pytest.mark.parametrize("size", [7, 5000, 400_000])
async def test_a_long_chunked_body_keeps_its_connection(rig, size):
    chunks = [PAGE[start : start + size] for start in range(0, len(PAGE), size)]
    reply = CHUNKED + b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
    server, fetcher = await rig.serve(reply), rig.fetcher()
    assert [(await fetcher.get(server.url)).body == PAGE for _ in range(2)] == [True, True]
    assert len(server.writers) == 1


MOVED = b"HTTP/1.1 302 Found\r\nLocation: /next\r\n"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (b"HTTP/1.1 304 Not Modified\r\nContent-Length: 99\r\nContent-Encoding: gzip\r\n\r\n", 304),
        (b"HTTP/1.1 204 No Content\r\n\r\n", 204),
        (b"HTTP/1.1 999 Denied\r\n" + HELLO, 999),
        (ok(b"", b"Content-Encoding: br"), 200),
        (closing(MOVED), 302),
        (closing(MOVED + b"Content-Length: 99\r\n\r\n"), 302),
        (MOVED + b"\r\n", 302),
        (endless(MOVED + b"\r\n", b"a" * 9999), 302),
    ],
)
async def test_responses_that_need_no_body(rig, reply, status):
    response = await rig.fetch(reply)
    assert (response.status, response.failure) == (status, None)


EMPTY_DEFLATE_BLOCKS = b"\0\0\0\xff\xff" * 9999
GZIPPED = OK + b"Content-Encoding: gzip\r\n\r\n"
HOSTILE = {
    "endless body": (endless(OK + b"\r\n", b"a" * 65_536), 200, Failure.TOO_LARGE),
    "endless chunks": (endless(CHUNKED, b"ffff\r\n" + b"a" * 65_535 + b"\r\n"), 200, Failure.TOO_LARGE),
    "endless gzip of nothing": (
        endless(GZIPPED + gzip.compress(b"")[:10], EMPTY_DEFLATE_BLOCKS),
        200,
        Failure.TOO_LARGE,
    ),
    "huge length": (OK + b"Content-Length: 99999999999\r\n\r\n", 200, Failure.TOO_LARGE),
    "short of the length": (closing(OK + b"Content-Length: 9\r\n\r\nhello"), 200, Failure.DISCONNECTED),
    "no last chunk": (closing(CHUNKED + b"5\r\nhello\r\n"), 200, Failure.DISCONNECTED),
    "reset": (resetting(OK + b"Content-Length: 9\r\n\r\nhello"), 200, Failure.DISCONNECTED),
    "reset with no length": (resetting(OK + b"\r\nhello"), 200, Failure.DISCONNECTED),
    "closed in the gzip": (closing(GZIPPED + gzip.compress(PAGE)[:9999]), 200, Failure.DISCONNECTED),
    "closed in the headers": (closing(OK + b"A: b\r\n"), 0, Failure.DISCONNECTED),
    "bad chunk size": (CHUNKED + b"2\r\nhe\r\nzz\r\n", 200, Failure.BAD_RESPONSE),
    "one-byte chunks": (endless(CHUNKED, b"1\r\na\r\n" * 9999), 200, Failure.BAD_RESPONSE),
    "endless trailer": (endless(CHUNKED + b"0\r\n", b"A: b\r\n" * 999), 200, Failure.BAD_RESPONSE),
    "two lengths": (OK + b"Content-Length: 4\r\n" + HELLO, 0, Failure.BAD_RESPONSE),
    "not HTTP": (b"SSH-2.0-OpenSSH_9.2 \x1b[31m\r\n", 0, Failure.BAD_RESPONSE),
    "switching protocols": (b"HTTP/1.1 101 Switching\r\n\r\n", 0, Failure.BAD_RESPONSE),
    "endless header": (endless(OK + b"A: ", b"b" * 9999), 0, Failure.HEADERS_TOO_LARGE),
    "endless headers": (endless(OK, b"A: b\r\n" * 999), 0, Failure.HEADERS_TOO_LARGE),
    "endless interims": (endless(b"", b"HTTP/1.1 100 Go\r\n\r\n" * 999), 0, Failure.HEADERS_TOO_LARGE),
}


@pytest.mark.parametrize(("reply", "status", "failure"), HOSTILE.values(), ids=HOSTILE)
async def test_hostile_responses(rig, reply, status, failure):
    response = await rig.fetch(reply)
    assert (response.status, response.failure, response.body) == (status, failure, b"")
    assert response.detail and response.detail.isprintable()


@pytest.mark.parametrize("coding", ["identity", "gzip"])
async def test_the_size_cap_is_exact_and_can_truncate(rig, coding):
    reply = ok(gzip.compress(PAGE) if coding == "gzip" else PAGE, f"Content-Encoding: {coding}".encode())
    assert (await rig.fetch(reply, max_bytes=len(PAGE))).body == PAGE
    assert (await rig.fetch(reply, max_bytes=len(PAGE) - 1)).failure == Failure.TOO_LARGE
    cut = await rig.fetch(reply, max_bytes=1000, truncate=True)
    assert (cut.failure, cut.body) == (None, PAGE[:1000])


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


def fast_brotli(data):
    return brotli.compress(data, quality=4)


def named_gzip(data):
    with gzip.GzipFile("page.html", "wb", fileobj=(out := io.BytesIO())) as file:
        file.write(data)
    return out.getvalue()


CODINGS = {
    "gzip": ("gzip", gzip.compress),
    "x-gzip with a file name": ("X-GZIP", named_gzip),
    "deflate": ("deflate", zlib.compress),
    "raw deflate": ("deflate", raw_deflate),
    "brotli": ("br", fast_brotli),
    "zstd": ("zstd", zstandard.compress),
    "stacked": ("gzip, br", lambda data: fast_brotli(gzip.compress(data))),
    "gzip twice, said once": ("gzip", lambda data: gzip.compress(gzip.compress(data))),
    "gzip once, said twice": ("gzip,gzip", gzip.compress),
    "gzip unsaid": ("", gzip.compress),
    "two gzip members": ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    "two zstd frames": ("zstd", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
    "junk after gzip": ("gzip", lambda data: gzip.compress(data) + b"<!-- cached -->"),
    "no gzip checksum": ("gzip", lambda data: gzip.compress(data)[:-8]),
    "wrong gzip checksum": ("gzip", lambda data: gzip.compress(data)[:-8] + bytes(8)),
    "gzip said deflate": ("deflate", gzip.compress),
    "deflate said gzip": ("gzip", zlib.compress),
    "brotli said gzip": ("gzip", fast_brotli),
    **{f"plain said {label}": (label, bytes) for label in ("none", "UTF-8", "gzip", "deflate", "br", "zstd")},
}


def decode(label, data, step, kind="text/html", limit=1 << 20):
    decoder = Decoder([("content-encoding", label), ("content-type", kind)], limit)
    for start in range(0, len(data), step):
        decoder.feed(data[start : start + step])
        if decoder.over_limit:
            return decoder
    decoder.feed(b"", last=True)
    return decoder


@pytest.mark.parametrize(("label", "encode"), CODINGS.values(), ids=CODINGS)
def test_content_encodings(label, encode):
    for page in (PAGE, b"<p>hi", b"User-agent: *\nDisallow: /\n", b'{"a": 1}', b"\n" * 700_000):
        for step in (97, 1 << 20):
            decoder = decode(label, encode(page), step)
            assert (decoder.body() == page, decoder.cut_short) == (True, False), page[:20]


def test_a_gzip_download_stays_compressed():
    file = gzip.compress(PAGE)
    assert decode("", file, 9999, "application/gzip").body() == file


@pytest.mark.parametrize(
    ("label", "data"),
    [
        ("gzip", gzip.compress(b"")[:10] + b"\xff" * 99),
        ("zstd", b"\xff" + random.Random(1).randbytes(2000)),
        ("gzip," * 5, b"a"),
        ("gzip", gzip.compress(b"") * 5000),
    ],
    ids=["corrupt", "noise", "five layers", "thousands of members"],
)
def test_undecodable_bodies(label, data):
    with pytest.raises(FetchError) as raised:
        decode(label, data, 9999)
    assert raised.value.failure == Failure.BAD_ENCODING


@pytest.mark.parametrize("name", ["gzip", "raw deflate", "brotli", "zstd", "stacked"])
def test_a_bomb_is_stopped_in_bounded_memory(name):
    label, encode = CODINGS[name]
    bomb = encode(bytes(48 << 20))
    tracemalloc.start()
    try:
        assert decode(label, bomb, 1 << 20).over_limit
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


@settings(deadline=None, derandomize=True)
@given(st.binary(max_size=3000), st.sampled_from(list(CODINGS)[:6]), st.integers(1, 2000))
def test_any_bytes_survive_a_rightly_labelled_coding(data, name, step):
    label, encode = CODINGS[name]
    assert decode(label, encode(data), step, kind="image/png").body() == data
