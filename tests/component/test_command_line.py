"""The command line's refusals, the wheel and the generated reference."""

import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from harness.crawls import Crawl
from tidecrawl.infra.broker import free_port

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


def test_the_wheel_holds_every_file_of_the_source_folders(tmp_path):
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
    assert packed == {f"tidecrawl/{str(path).removeprefix('library/')}" for path in wanted}


def test_the_generated_reference_is_up_to_date():
    done = subprocess.run(
        [sys.executable, ROOT / "scripts" / "reference.py", "--check"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
