"""scripts/run and scripts/setup, with a real venv and pip, on a tiny project that needs no network."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[2]

PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""

BACKEND = """
import os, zipfile
INFO = "tidecrawl-1.dist-info/"
def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(os.path.join(folder, "tidecrawl-1-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("echo.py", "import os, sys\\ndef main():\\n"
            "    print(os.getpid(), os.getcwd(), sys.prefix, sys.argv[1:], sys.stdin.read(), sep='|')\\n"
            "    return 7")
        wheel.writestr(INFO + "METADATA", "Metadata-Version: 2.1\\nName: tidecrawl\\nVersion: 1\\n")
        wheel.writestr(INFO + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(INFO + "entry_points.txt", "[console_scripts]\\ntidecrawl = echo:main\\n")
        wheel.writestr(INFO + "RECORD", "")
    return "tidecrawl-1-py3-none-any.whl"
"""


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "クローン 1"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    (folder / "pyproject.toml").write_text(PROJECT)
    (folder / "backend.py").write_text(BACKEND)
    (folder / "constraints.txt").touch()
    return folder


def start(script, cwd, python=sys.executable):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = {**os.environ, "PYTHON": python, "PIP_NO_INDEX": "1"}
    return subprocess.Popen([script, "a b", "*"], cwd=cwd, env=environment, text=True, **pipes)


def finish(process, cwd, clone):
    """Check that the command got the process, folder, arguments and streams, and return its stderr."""
    out, err = process.communicate("input")
    assert (out, process.returncode) == (f"{process.pid}|{cwd}|{clone}/.venv|['a b', '*']|input\n", 7), err
    return err


def test_run_installs_when_needed_and_only_then(clone, tmp_path):
    def run(script=None):
        return finish(start(script or clone / "scripts" / "run", tmp_path), tmp_path, clone)

    (clone / ".venv" / "bin").mkdir(parents=True)
    (clone / ".venv" / "bin" / "python").symlink_to("gone")
    both = [start(clone / "scripts" / "run", tmp_path) for _ in range(2)]
    assert "".join(finish(each, tmp_path, clone) for each in both).count("Installing") == 1

    (tmp_path / "link").symlink_to(Path(clone.name, "scripts", "run"))
    assert run(tmp_path / "link") == ""

    (clone / "constraints.txt").write_text("not a requirement\n")
    failed = start(clone / "scripts" / "run", tmp_path)
    out, err = failed.communicate()
    assert (failed.returncode, out) == (1, "") and "docs/install.md" in err

    (clone / "constraints.txt").write_text("# changed\n")
    messages = run()
    assert "Installing" in messages and "Making" not in messages

    clone = clone.rename(tmp_path / "moved")
    assert "Making" in run()


def test_an_unfit_python_is_refused(clone):
    process = start(clone / "scripts" / "run", clone, python="false")
    out, err = process.communicate()
    assert (process.returncode, out) == (1, "") and "3.11 or later" in err


def test_every_requirement_is_pinned_within_its_range():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(n): v for n, v in (line.split("==") for line in lines if line[0] != "#")}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in map(
        Requirement, sum(project["optional-dependencies"].values(), project["dependencies"])
    ):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier
