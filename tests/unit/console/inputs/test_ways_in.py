"""What a file or pipe gives: tables without a header, huge JSON, options, and URLs with passwords."""

import gzip
import json
import os

import pytest
import typer
from typer.testing import CliRunner

from tidecrawl.console.cli.commands.urls import urls
from tidecrawl.console.inputs import Entry, read_submissions
from tidecrawl.console.inputs.rule_files import read_rules
from tidecrawl.console.inputs.seeds import Seeds
from tidecrawl.schemas.errors import RuleError
from tidecrawl.schemas.messages import Submission

A, B, C = "https://a.example/ferry", "https://b.example/bus", "https://c.example/tram"
MIB = 1024 * 1024


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(content, name="list"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return saved


def read(source, **options):
    """A URL for each entry, and a line number for each problem."""
    items = read_submissions(source, **options)
    return [item.submission.url if isinstance(item, Entry) else item.line for item in items]


def piped(content):
    reader, writer = os.pipe()
    os.write(writer, content.encode())
    os.close(writer)
    with open(reader):
        return read(f"/dev/fd/{reader}")


def run_urls(file):
    app = typer.Typer()
    app.command()(urls)
    return CliRunner().invoke(app, [file], catch_exceptions=False)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"{A},10\n{B},20", [A, B]),
        (f"{A};shoes\r\n{B};hats\r\n", [A, B]),
        (f"{A},n/a\n{B},#DIV/0!\n{C},10%", [A, B, C]),
        (f"{A}/Paris,_Texas\n{B}/Rome,_Ohio", None),
        (f"{A}/35.6,139.7\n{B}/34.7,135.5", None),
        (f"{A},10\n{B}\n{C}", None),
        ("https://me:pass,word@a.example/", None),
    ],
)
def test_a_pipe_gives_the_same_urls_as_a_file(saved, content, expected):
    for found in (piped(content), read(saved(content)), read(saved(content, "list.csv"))):
        assert found == (expected or content.split())


def test_a_name_an_option_or_a_header_settles_what_content_cannot(saved):
    two, one = f"{A},10\n{B},20", f"{A},10"
    assert read(saved(two, "list.txt")) == piped(f"url\n{two}") == two.split()
    assert read(saved(two, "list.txt"), column="1") == [A, B]
    assert (piped(one), read(saved(one, "list.csv"))) == ([one], [A])


def test_one_odd_value_does_not_make_a_csv_file_a_list(saved):
    assert read(saved(f"{A},R&D\n{B},sales\n{C},legal", "list.csv")) == [A, B, C]


def test_a_guessed_layout_is_told(saved):
    content = f"{A},10\n{B},20"
    assert "list is read as a table, so each URL ends at the first ','" in run_urls(saved(content)).stderr
    assert run_urls(saved(content, "list.csv")).stderr == ""


@pytest.mark.parametrize(
    ("form", "filler"),
    [('"%s"', "a"), ('"%s"', "a,"), ('"%s"', '\\",'), ('"%s"', "\\\\"), ('{"url":"%s"}', "a],"), ("%s", "1")],
)
def test_a_huge_json_value_is_reported_once_and_costs_no_other(saved, form, filler):
    huge = form % (filler * (5 * MIB // len(filler)))
    items = list(read_submissions(saved(gzip.compress(f'["{A}",{huge},"{B}"]'.encode()))))
    assert [item[2] for item in items] == [
        Submission(url=A),
        "the JSON value is longer than 1 MiB: write one URL or object a line",
        Submission(url=B),
    ]


def test_a_long_gzipped_array_on_one_line_is_read(saved):
    expected = [f"{A}/{n}{',靴' * 100}" for n in range(8000)]
    content = json.dumps([None, *({"url": url} for url in expected)], ensure_ascii=False)
    assert read(saved(gzip.compress(content.encode()))) == [1, *expected]


@pytest.mark.parametrize("content", [f"url,Refresh\n{A},yes", f'{{"url":"{A}","refresh":true}}'])
def test_refresh_is_a_column(saved, content):
    (entry,) = read_submissions(saved(content))
    assert (entry.submission.meta, entry.submission.refresh, entry.submission.force) == ({}, True, False)


def test_a_number_that_may_be_one_or_a_thousand_is_reported(saved):
    assert read(saved(f"url;priority\n{A};1.000\n{B};1.0\n{C};1000")) == [2, B, C]


SECRET = "https://me:hunter2@a.example/"


@pytest.mark.parametrize(
    "content",
    [
        SECRET,
        f"{SECRET} {B}",
        "ftp://me:hunter2@a.example/",
        "me:hunter2@a.example/",
        "https://me:hunter2@a b/",
        "https://me:hunter2/x@a.example/",
        f"https://me:hunter2{'x' * 300}@a b/",
        SECRET + "x" * 20_000,
        "ｈｔｔｐｓ：／／ｍｅ：hunter2＠ａ．ｅｘａｍｐｌｅ／",
        f"url,depth\n{SECRET},deep",
        f"url,depth\n{A},https://me:hunter2{'x' * 60}@a.example/",
        "url,note\n1,me:hunter2@a.example,3",
        "url,note\nhttps://me:hunter2,x@a.example/",
        f'url,note\n{SECRET},"open',
        f'{{"url": "{SECRET}",}}',
        '{"url": "https:\\/\\/me:hunter2@a.example", "depth": -1}',
    ],
    ids=lambda content: ascii(content)[:50],
)
def test_no_output_shows_a_password(saved, content):
    file = saved(f"{content}\n{B}")
    result, told = run_urls(file), []
    list(Seeds([], file, None, Submission(url=""), told.append))
    assert len(result.stdout.splitlines()) == 2
    assert "hunter2" not in result.stdout + result.stderr + "".join(told)


def test_a_password_travels_in_its_own_url_alone(saved):
    (entry,) = read_submissions(saved(f"url,mirror\n{SECRET},{SECRET}old"))
    assert entry.submission == Submission(url=SECRET, meta={"mirror": "https://a.example/old"})


def test_a_bad_rule_shows_no_password(saved):
    with pytest.raises(RuleError, match=r"'https://a\.example/' is not a domain"):
        read_rules(saved(SECRET))
