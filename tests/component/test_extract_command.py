import gzip
import json
import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from tidecrawl.console.cli.commands.extract import extract
from tidecrawl.console.extracting import extract_files
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.settings import Settings

JA = "潮の満ち引きは一日に二回あり、港の漁師はその時刻を見てから船を出します。"
PAGE = f"<title>潮</title><p>{JA}</p>".encode("cp932")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(extract)

    def run(files, *options):
        for name, body in files.items():
            if body is not None:
                (tmp_path / name).write_bytes(body)
        result = CliRunner().invoke(app, [*files, "--set", "extract.workers=1", *options])
        lines = [json.loads(line) for line in result.stdout_bytes.splitlines()]
        assert [line["file"] for line in lines] == list(files)
        assert not os.path.exists("crawl-data")
        return result, lines

    return run


def test_each_file_gets_its_line_in_order(run):
    result, (page, packed, text, shell, feed, slow) = run(
        {
            "./a.html": PAGE,
            "b.html.gz": gzip.compress(PAGE),
            "c.txt": b"<p>as typed",
            "shell.html": b"<meta charset=euc-jp><title>App</title><script src=a></script>",
            "feed.xml": f"<?xml version='1.0'?><rss>{JA}</rss>".encode("euc_jp"),
            "slow.html": b"<div><p>a <b>x</b></p></div>" * 200_000,
        },
        "--set",
        "extract.deadline=0.3",
    )
    assert result.exit_code == 0
    assert (page["title"], page["text"], page["encoding"], page["language"]) == ("潮", JA, "shift_jis", "ja")
    assert "error" not in page
    assert packed == {**page, "file": "b.html.gz"}
    assert text["text"] == "<p>as typed"
    assert (shell["title"], shell["text"], shell["encoding"]) == ("App", "", "euc-jp")
    assert "JavaScript" in shell["error"]
    assert (feed["reason"], feed["encoding"]) == ("unsupported_type", "euc-jp")
    assert slow["reason"] == "deadline"


def test_files_that_cannot_be_read_do_not_stop_the_rest(run):
    files = {
        "missing\udcff.html": None,
        ".": None,
        "cut.gz": gzip.compress(PAGE)[:30],
        "large.gz": gzip.compress(b"a" * 5000),
        "a.html": PAGE,
    }
    result, lines = run(files, "--set", "fetch.max_bytes=1000")
    assert [line.get("reason") for line in lines] == [*["unreadable"] * 3, "too_large", None]
    assert lines[-1]["text"] == JA
    assert isinstance(result.exception, InputError)
    assert "3 of 5" in str(result.exception)


@pytest.mark.parametrize("body", [PAGE, gzip.compress(PAGE)], ids=["plain", "gzip"])
def test_a_dash_is_standard_input(body, tmp_path):
    command = [sys.executable, "-m", "tidecrawl.console", "extract", "-"]
    line = json.loads(
        subprocess.run(command, input=body, capture_output=True, check=True, cwd=tmp_path).stdout
    )
    assert (line["file"], line["text"]) == ("-", JA)


def test_standard_input_cannot_be_named_twice():
    with pytest.raises(InputError, match="only once"):
        extract_files(Settings(), ["-", "-"], print)
