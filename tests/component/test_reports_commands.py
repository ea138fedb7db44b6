# ruff: noqa: F401, F811
import csv
import gzip
import io
import json
import sys

import pyarrow.parquet
import pytest
import typer
from typer.testing import CliRunner

from tests.support.store_samples import NOON, URL, after, front, local, outcome, page, settings, store
from tidecrawl.console.cli.commands.export import export
from tidecrawl.console.cli.commands.sql import sql
from tidecrawl.console.cli.commands.stats import stats
from tidecrawl.console.cli.commands.why import why
from tidecrawl.console.cli.printing import print_bytes
from tidecrawl.infra.store import NoCrawlError
from tidecrawl.infra.store.tables.rows import write
from tidecrawl.schemas.errors import InputError

app = typer.Typer()
for command in (sql, stats, why, export):
    app.command()(command)


def run(settings, *arguments, stdin=None):
    place = ["--data", settings.data, "--name", settings.name, "--clickhouse", settings.clickhouse.url]
    options = [*place, "--set", "stats.timezone=Asia/Tokyo"]
    result = CliRunner().invoke(app, [*map(str, arguments), *options], input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout_bytes


def test_sql_takes_any_statement_and_format(settings, store):
    write(store, [page(title="日本語")], [], [])
    blocks = "SELECT number AS n FROM numbers(3) SETTINGS max_block_size = 1"
    cases = [
        (["SELECT title, 1 FROM pages;  -- it ends here"], "日本語\t1\n"),
        ([blocks, "--format", "CSVWithNames"], '"n"\n0\n1\n2\n'),
        (["SELECT 1 AS a WHERE 0", "--format", "CSVWithNames"], '"a"\n'),
        (["SELECT 1 AS a format JSONEachRow;"], '{"a":1}\n'),
        (["SELECT 1 AS a FORMAT CSVWithNames SETTINGS max_threads = 1"], '"a"\n1\n'),
        (["SELECT '100%s; FORMAT JSON -- {a}'"], "100%s; FORMAT JSON -- {a}\n"),
        (["SELECT format FROM (SELECT 1 AS format) ORDER BY format DESC"], "1\n"),
        (["SELECT format x FROM (SELECT 2 AS format)"], "2\n"),
        (["SHOW TABLES LIKE 'pages'"], "pages\n"),
        (["CREATE TABLE mine (a Int8) ENGINE = MergeTree ORDER BY a"], ""),
        (["INSERT INTO mine VALUES (7)"], ""),
        (["SELECT * FROM mine"], "7\n"),
    ]
    for arguments, expected in cases:
        assert run(settings, "sql", *arguments).decode() == expected, arguments
    assert run(settings, "sql", "-", stdin="\ufeffSELECT 2\r\n".encode()) == b"2\n"
    parquet = run(settings, "sql", blocks, "--format", "Parquet")
    assert pyarrow.parquet.read_table(io.BytesIO(parquet)).to_pydict() == {"n": [0, 1, 2]}


def test_bad_input_is_named(settings, store, tmp_path):
    late = "SELECT throwIf(number = 900000, 'too late') FROM numbers(1000000)"
    cases = [
        (["sql", "SELECT nothing FROM pages"], "nothing"),
        (["sql", "SELECT FROM WHERE ("], "Syntax error"),
        (["sql", "SELECT 1", "--format", "Nope"], "Unknown format Nope"),
        (["sql", "SELECT 1", "--format", "TSV; x"], "not a ClickHouse format"),
        (["sql", "SELECT toInt8(unhex('ff'))"], "Cannot parse"),
        (["sql", late], "too late"),
        (["sql", " "], "empty"),
        (["why", ""], "empty"),
        (["stats", "--timezone", "Mars/Olympus"], "Mars/Olympus"),
        (["stats", "--day", "4 March"], "4 March"),
        (["stats", "--day", "9999-12-31"], "today"),
        (["export", "cats"], "cats"),
        (["export", "pages", "--format", "xlsx"], "xlsx"),
        (["export", "pages", "--out", tmp_path / "pages.txt"], "--format"),
        (["export", "pages", "--out", tmp_path / "absent" / "pages.csv"], "No such file"),
        (["export", "pages", "--since", "2026"], "2026"),
        (["export", "pages", "--site", "a b"], "a b"),
    ]
    for arguments, words in cases:
        with pytest.raises(InputError, match=words) as caught:
            run(settings, *arguments)
        assert "/dev/fd" not in str(caught.value)


def test_reading_makes_no_crawl(settings):
    assert run(settings, "sql", "SELECT 1") == b"1\n"
    for arguments in (["stats"], ["why", URL], ["export", "pages"], ["sql", "SELECT * FROM pages"]):
        with pytest.raises(NoCrawlError, match=settings.name):
            run(settings, *arguments)
    assert not settings.folder.exists()


def test_stats(settings, store):
    times = [-4 * 3600, 0, 1, 2, 3 * 3600]  # 17:00, 21:00 and the next midnight in Tokyo
    write(store, [page()], [outcome(f"o{n}", at=after(n), status=200) for n in times], [])
    report = json.loads(run(settings, "stats", "--json", "--day", "2026-03-04"))
    assert (report["day"]["totals"]["fetched"], report["minutes"]) == (4, 7 * 60)
    assert (report["hour"]["start"], report["hour"]["totals"]["fetched"]) == ("2026-03-04T21:00:00+09:00", 3)
    assert report["per_minute"]["fetched"] == {"median": 0, "mean": 4 / 420, "maximum": 3, "minimum": 0}
    lines = run(settings, "stats", "--day", "2026-03-04", "--timezone", "UTC").decode().splitlines()
    assert ["fetched", "5", "3", "0", "0.01", "3", "0"] in [line.split() for line in lines]


def test_why(settings, store):
    def u(path):
        return f"http://example.com/{path}"

    def hop(source, target, seconds, **fields):
        return outcome(
            f"{source}{seconds}", "redirected", u(source), after(seconds), 301, final_url=u(target), **fields
        )

    end = u("end?a=%E3%81%82&b=2")
    outcomes = [
        outcome("w", "waiting", u("start"), after(0), 503),
        hop("start", "middle", 1),
        hop("middle", "end?a=%E3%81%82&b=2", 2, submitted_url=u("start")),
        outcome("f", "fetched", end, after(3), 200, submitted_url=u("start")),
        outcome("again", "duplicate", u("start"), after(4)),
        hop("other", "middle", 5),
        outcome("seen", "duplicate", u("middle"), after(6), submitted_url=u("other")),
        hop("ping", "pong", 1),
        hop("pong", "ping", 2),
        outcome("loop", "failed", u("ping"), after(3), 301, reason="too_many_redirects"),
        hop("self", "self", 1),
        hop("early", "later", 1),
        outcome("bad", "dropped", "ht!tp://\x1b[2J x", reason="invalid_url", detail="[red]{url}\x9b"),
        outcome("pdf", "fetched", u("pdf"), after(1), 200, request_id="r"),
        outcome("pdf:unread", "unread", u("pdf"), after(0), request_id="r", reason="type"),
        outcome("busy", "failed", u("busy"), after(0), 404, reason="http_404"),
        *(outcome(f"busy{n}", "duplicate", u("busy"), after(n)) for n in range(1, 300)),
    ]
    write(store, [page("f", end, after(3), title="終わり")], outcomes, [])
    cases = [
        ("example.com/start", "page", end, "waiting redirected redirected fetched duplicate duplicate"),
        ("HTTP://Example.com:80/end?b=2&a=あ#top", "page", end, "redirected fetched"),
        (u("other"), "page", end, "redirected fetched redirected duplicate"),
        (u("pong"), "failed", u("ping"), "redirected redirected failed"),
        (u("self"), "pending", u("self"), "redirected"),
        (u("early"), "pending", u("later"), "redirected"),
        (u("later"), "pending", u("later"), "redirected"),
        ("ht!tp://\x1b[2J x", "dropped", "ht!tp://\x1b[2J x", "dropped"),
        (u("pdf"), "unread", u("pdf"), "fetched unread"),
        (u("busy"), "failed", u("busy"), "failed" + " duplicate" * 100),
        (u("it's"), "unknown", u("it's"), ""),
    ]
    for typed, state, final, kinds in cases:
        story = json.loads(run(settings, "why", typed, "--json"))
        found = " ".join(event["outcome"] for event in story["events"])
        assert (story["state"], story["final_url"], found) == (state, final, kinds), typed
        assert story["truncated"] == (typed == u("busy"))
    assert "終わり" in run(settings, "why", u("start")).decode()
    told = run(settings, "why", "ht!tp://\x1b[2J x").decode()
    assert "[red]{url}\\u009b" in told
    assert "\x1b" not in told


def test_export(settings, store, tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "＝1"]
    pages = [page(f"f{n}", f"{URL}{n}", title=title) for n, title in enumerate(formulas)]
    other = {
        "host": "www.xn--r8jz45g.jp",
        "site": "xn--r8jz45g.jp",
        "text": '一\n"二", =3',
        "meta": {"k": "v"},
    }
    write(store, [*pages, page("jp", "https://www.xn--r8jz45g.jp/", after(3600), **other)], [], [])

    def exported(*options):
        return [json.loads(line) for line in run(settings, "export", "pages", *options).splitlines()]

    assert sorted(row["title"] for row in exported()) == sorted([*formulas, "Title"])
    for options in (
        ["--site", "例え.jp"],
        ["--site", "https://www.例え.jp/"],
        ["--since", "2026-03-04T22:00"],
    ):
        [row] = exported(*options)
        assert row == row | other | {"fetched_at": "2026-03-04T13:00:00.000000Z"}
    assert exported("--site", "shop.例え.jp") == exported("--since", "1s") == []

    run(settings, "export", "pages", "--out", tmp_path / "pages.CSV.gz")
    with gzip.open(tmp_path / "pages.CSV.gz", "rt", encoding="utf-8", newline="") as file:
        rows = {row["title"]: row for row in csv.DictReader(file)}
    assert set(rows) == {"Title", *(f"'{title}" for title in formulas)}
    assert (rows["Title"]["text"], json.loads(rows["Title"]["meta"])) == (other["text"], other["meta"])

    run(settings, "export", "pages", "--out", tmp_path / "pages.parquet")
    titles = pyarrow.parquet.read_table(tmp_path / "pages.parquet")["title"].to_pylist()
    assert sorted(titles) == sorted([*formulas, "Title"])


def test_a_failed_export_keeps_the_last_one(settings, store, tmp_path):
    out = tmp_path / "out" / "pages.jsonl"
    out.parent.mkdir()
    out.write_text("the last one")
    store.execute("DROP TABLE page_rows")
    with pytest.raises(Exception, match="ClickHouse failed"):
        run(settings, "export", "pages", "--out", out)
    assert [file.read_text() for file in out.parent.iterdir()] == ["the last one"]


def test_a_terminal_gets_no_escape_codes(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_bytes([b"\x1b]0;title\x07\xe6\x97", b"\xa5\tx\n"])
    assert capsys.readouterr().out == "\\u001b]0;title\\u0007日\tx\n"
