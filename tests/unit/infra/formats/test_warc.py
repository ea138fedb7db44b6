"""Reading and writing WARC files, without services."""

import gzip
import hashlib
import io
import random
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import brotli
import pytest
from warcio import ArchiveIterator
from warcio.checker import Checker

from tests.support.warcs import PAGE, URL, http, record
from tidecrawl.console.importing.warc_import import Counts, responses_in
from tidecrawl.infra.formats.warc.writing import warc_of
from tidecrawl.schemas.bodies import pack, unpack
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.messages import Fetched, Purpose, Request

LIMIT = 100_000
ZIPPED = gzip.compress(PAGE, mtime=0)
CHUNKED, GZIP = "Transfer-Encoding: chunked", "Content-Encoding: gzip"


def chunks(body):
    return b"5;x=y\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:5], len(body) - 5, body[5:])


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "in").write_bytes(data)
        counts = Counts(print)
        return list(responses_in(str(tmp_path / "in"), LIMIT, time.time(), counts)), counts

    return read


READ = {
    "1.1": record(version="1.1", date="2015-06-07T08:09:10.000000000Z"),
    "wget's brackets": record(url=f"<{URL}#top>"),
    "local time": record(date="2015-06-07T17:09:10+09:00"),
    "HTTP/2": record(http(status="HTTP/2 200")),
    "after 100 Continue": record(b"HTTP/1.1 100 Continue\r\n\r\n" + http()),
    "resource": record(PAGE, kind="resource", Content_Type="text/html"),
    "chunked": record(http(chunks(PAGE), CHUNKED)),
    "chunked gzip": record(http(chunks(ZIPPED), CHUNKED, GZIP)),
    "brotli": record(http(brotli.compress(PAGE), "Content-Encoding: br")),
    "decoded under its old headers": record(http(PAGE, CHUNKED, GZIP)),
    "decoded under its old length": record(http(PAGE, GZIP, "Content-Length: 999")),
    "hex digest": record(WARC_Block_Digest="sha256:" + hashlib.sha256(http()).hexdigest()),
    "unknown digest": record(WARC_Block_Digest="crc:12"),
    "a request that is not ours": record(Tidecrawl_Request='{"depth": -1}'),
    "gzip, padded": gzip.compress(record()) + bytes(100),
    "gzip twice": gzip.compress(gzip.compress(record())),
    "byte order mark, no last lines": b"\xef\xbb\xbf" + record()[:-4],
}


@pytest.mark.parametrize("case", READ)
def test_every_form_of_a_capture_is_the_same_fetch(read, case):
    [fetched], counts = read(READ[case])
    assert (unpack(fetched.body), fetched.header("content-type")) == (PAGE, "text/html")
    assert fetched.at == datetime(2015, 6, 7, 8, 9, 10, tzinfo=UTC)
    assert fetched.request == Request(id=fetched.id, url=URL, at=fetched.request.at)
    assert fetched.imported and fetched.id == read(record())[0][0].id
    assert (counts.damaged, counts.skipped) == (0, {})


def test_another_url_time_or_body_is_another_fetch(read):
    found, _ = read(record() + record(url=URL + "/") + record(date="2015-06") + record(http(b"x")))
    assert len({each.id for each in found}) == 4


@pytest.mark.parametrize(
    ("cause", "data"),
    [
        ("revisit", record(b"", kind="revisit", WARC_Block_Digest="sha1:" + "A" * 32)),
        ("conversion", record(kind="conversion")),
        ("unknown_type", record(kind="other")),
        ("not_http", record(b"1.2.3.4", url="dns:example.jp")),
        ("bad_url", record(url="")),
        ("bad_date", record(date="yesterday")),
        ("bad_date", record(date="0001-01-01T00:00:00Z")),
        ("future_date", record(date="2999-01-01T00:00:00Z")),
        ("redirect", record(http(b"", "Location: /b", status="HTTP/1.1 301 Moved"))),
        ("http_error", record(http(status="HTTP/1.0 404"))),
        ("truncated", record(WARC_Truncated="length")),
        ("truncated", record(http(status="HTTP/1.1 206 Partial Content"))),
        ("truncated", record(http(b"", "Content-Length: 999", GZIP))),
        ("truncated", record(http(PAGE, "Content-Length: 999"))),
        ("truncated", record(http(chunks(PAGE)[:40], CHUNKED))),
        ("truncated", record(http(ZIPPED[:60], GZIP))),
        ("segmented", record(WARC_Segment_Number=1)),
        ("too_large", record(http(b"a" * (LIMIT + 1)))),
        ("too_large", record(http(b"a" * (10 * LIMIT)))),
        ("too_large", record(http(gzip.compress(bytes(100 * LIMIT)), GZIP))),
        ("bad_response", record(PAGE)),
        ("bad_response", record(b"")),
        ("bad_response", record(http(b"1\r\na\r\nzz\r\n", CHUNKED))),
        ("bad_encoding", record(http(ZIPPED[:10] + b"\xff" * 50, GZIP))),
    ],
)
def test_a_record_that_is_no_whole_page_is_counted_by_its_cause(read, cause, data):
    found, counts = read(data + record(b"", kind="request") + record())
    assert (len(found), counts.skipped, counts.descriptive, counts.records) == (1, {cause: 1}, 1, 3)
    assert f"1  {cause}: " in list(counts.lines())[-1]


A, B, C = (record(url=f"https://example.jp/{name}") for name in "abc")
GA, GB, GC = map(gzip.compress, (A, B, C))


@pytest.mark.parametrize(
    ("data", "kept", "told"),
    [
        (gzip.compress(A + B + C), "abc", ""),
        (A + B[:-30], "a", "ends in the middle of a record"),
        (A + B[:30], "a", "ends in the middle of a record"),
        (GA + GB[:-40], "a", "ends in the middle of its gzip data"),
        (GA + GB[:-8] + bytes(8) + GC, "ac", "gzip data is corrupt"),
        (GA + GB[:10] + b"\xff" * 200_000 + GC, "ac", "gzip data is corrupt"),
        (A + b"junk\r\n" * 9 + C, "ac", "a record should begin at b'junk"),
        (A + record(length=20) + C, "ac", "does not end at its Content-Length"),
        (A + record(length="-1") + C, "ac", "no valid Content-Length"),
        (A + record(X="x" * 2_000_000) + C, "ac", "header is over"),
        (A + record(WARC_Block_Digest="sha1:" + "A" * 32) + C, "ac", "WARC-Block-Digest"),
    ],
)
def test_damage_is_named_once_and_costs_only_its_own_record(read, capsys, data, kept, told):
    found, counts = read(data)
    assert "".join(each.request.url[-1] for each in found) == kept
    assert counts.damaged == bool(told)
    said = capsys.readouterr().out
    assert told in said and ("after record 1: " in said) == bool(told)


def test_no_changed_byte_of_a_gzipped_file_alters_a_page_or_passes_unseen(read):
    whole = GA + GB + GC
    for place in range(len(GA) + 10, len(GA + GB)):
        found, counts = read(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        assert {unpack(each.body) for each in found} == {PAGE}
        assert counts.damaged or len(found) == 3


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (b"", "is empty"),
        (gzip.compress(b"<html>"), "not a WARC file: it begins b'<html>"),
        (b"PK\x03\x04", "WACZ"),
        (gzip.compress(b"filedesc://a.arc"), "an ARC file"),
        ("\ufeffWARC/1.0".encode("utf-16-le"), "UTF-16"),
    ],
)
def test_another_kind_of_file_is_named(read, data, told):
    with pytest.raises(InputError, match=told):
        read(data)


@pytest.mark.parametrize("compressed", [True, False])
def test_what_is_written_passes_warcio_and_reads_back(read, tmp_path, compressed):
    name = ("content-disposition", "inline; filename=潮…".encode().decode("latin-1"))
    wire = [("content-encoding", "gzip"), ("transfer-encoding", "chunked"), ("content-length", "1")]
    odd = [("x", "a\r\n\r\nWARC/1.1\r\nb: \0"), ("y\r\n", "z")]
    meta = {"店\r\n": "a\r\n\r\n\u2028 "}
    request = Request(id="r", url=URL, at=0, submitted="例.jp", hops=2, meta=meta, purpose=Purpose.IMAGE)
    at = datetime(2024, 5, 1, 20, 0, 0, 123456, tzinfo=UTC)
    bodies = [PAGE, b"", random.Random(0).randbytes(LIMIT), record()]
    responses = [
        Fetched(id="f", at=at, request=request, status=203, headers=[name, *wire, *odd], body=pack(body))
        for body in bodies
    ]
    pieces = list(warc_of(responses, crawl="crawl", compressed=compressed))
    assert all((gzip.decompress(each) if compressed else each).startswith(b"WARC/1.1\r\n") for each in pieces)

    found, counts = read(b"".join(pieces))
    assert Checker(SimpleNamespace(inputs=[str(tmp_path / "in")], verbose=False)).process_all() == 0
    theirs = [
        (each.rec_type, each.content_stream().read(), each.digest_checker.passed)
        for each in ArchiveIterator(io.BytesIO(b"".join(pieces)), check_digests=True)
    ]
    assert theirs[0][::2] == ("warcinfo", True)
    assert theirs[1:] == [("response", body, True) for body in bodies]
    assert ([unpack(each.body) for each in found], counts.records) == (bodies, 5)
    first = found[0]
    assert (first.at, first.status) == (at, 203)
    assert first.headers == [name, ("x", "a    WARC/1.1  b:"), ("content-length", str(len(PAGE)))]
    again = first.request
    assert (again.submitted, again.hops, again.meta, again.purpose) == ("例.jp", 2, meta, Purpose.IMAGE)
