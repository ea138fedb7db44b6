"""The command line's refusals, and the commands that bring their own services."""

import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from harness.crawls import Crawl, page_hits
from tidecrawl.infra.broker import free_port
from tidecrawl.infra.simweb import Host, SimWeb

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["crawl"], "there is no crawl named crawl"),
        (["status"], "there is no crawl named crawl"),
        (["crawl", "ftp://a.test/"], "not an http or https URL"),
        (["crawl", "--from", "absent.csv"], "absent.csv"),
        (["crawl", "urls.txt"], "--from urls.txt"),
        (["crawl", "--from", "urls.txt"], "line 1"),
        (["crawl", "http://a.test/", "--set", "politeness.dely=1"], "Did you mean politeness.delay?"),
        (["submit"], "give URLs"),
        (["run", "fetcher"], "there is no stage 'fetcher'"),
    ],
)
def test_bad_usage_is_told_before_anything_starts(tmp_path, arguments, said):
    crawl = Crawl(tmp_path)
    crawl.file(["http://"])
    assert said in crawl.run(*arguments, status=2).stderr
    assert not (tmp_path / "data").exists()


def test_a_clickhouse_that_does_not_answer_is_named(tmp_path):
    port = free_port()
    done = Crawl(tmp_path).run(
        "crawl", "http://a.test/", "--clickhouse", f"http://127.0.0.1:{port}", status=1
    )
    assert str(port) in done.stderr and "Traceback" not in done.stderr


def test_bad_lines_are_reported_by_number_and_the_rest_go_on(crawl):
    done = crawl.run("submit", "-", input="http://a.test/1\nhttp://[oops\n\n# note\na.test/2\n")
    assert "line 2:" in done.stderr
    assert done.stdout == "Submitted 2 URLs; skipped 1 bad line.\n"
    assert crawl.status()["stages"]["gate"]["lag"] == 2


def test_with_nothing_configured_crawl_and_demo_bring_and_stop_their_own_services(tmp_path):
    with SimWeb([Host()]) as web, Crawl(tmp_path / "one") as one, Crawl(tmp_path / "two") as two:
        demo = two.start("demo", "--seconds", "8")
        assert one.run("crawl", web.url(0)).stdout.startswith("1 page from 1 request")
        assert len(page_hits(web)) == 1
        assert one.status()["stages"]["sink"] == {"workers": 0, "lag": 0, "lost": 0}
        assert [path.name for path in one.folder.iterdir()] == ["data"]
        assert demo.wait() == 0
        assert two.value("SELECT count() FROM fetches") > 0
        assert "Traceback" not in demo.stderr
    left = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True).stdout
    assert str(tmp_path) not in left


def test_the_wheel_holds_every_file_of_the_five_folders(tmp_path):
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"][
        "package-dir"
    ].values()
    wanted = {
        path.relative_to(ROOT)
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and "deploy" not in path.parts
    }
    for path in (*wanted, Path("pyproject.toml"), Path("README.md")):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes((ROOT / path).read_bytes())
    build = "import setuptools.build_meta as b; b.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    [wheel] = (tmp_path / "dist").iterdir()
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {f"tidecrawl/{path}" for path in wanted}


def test_the_generated_reference_is_up_to_date():
    done = subprocess.run(
        [sys.executable, ROOT / "scripts" / "reference.py", "--check"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
