"""The last release's own source, taken from git's history, to run beside today's."""

import compileall
import io
import subprocess
import tarfile
from pathlib import Path

RELEASE = "148d802"
_PACKAGES = ("agents", "console", "infra", "schemas", "streams")


def check_out_release(folder: Path) -> bool:
    """Makes `folder` fit for PYTHONPATH. False if the clone's history lacks the release."""
    repository = Path(__file__).parents[1]
    archive = subprocess.run(["git", "-C", repository, "archive", RELEASE, *_PACKAGES], capture_output=True)
    if archive.returncode:
        return False
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "tidecrawl")
    (folder / "tidecrawl" / "__init__.py").touch()
    compileall.compile_dir(
        folder, quiet=1
    )  # Where Python may not cache bytecode, each stage would compile it.
    return True
