"""Finds Playwright and Chromium. It imports neither, since both are optional."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from tidecrawl.schemas.settings import Render

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
# The headless shell comes first because it has no windows to draw.
_DOWNLOADS = (
    "chromium_headless_shell-*/*/chrome-headless-shell",
    "chromium_headless_shell-*/*/headless_shell",
    "chromium-*/*/chrome",
    "chromium-*/*/*.app/Contents/MacOS/*",
)


def find_chromium(settings: Render) -> str:
    """The path of Chromium's program, or an empty string."""
    if settings.browser:
        return shutil.which(os.path.expanduser(settings.browser)) or ""
    for name in _NAMES:
        if path := shutil.which(name):
            return path
    for pattern in _DOWNLOADS:
        if paths := list(_playwright_folder().glob(pattern)):
            return str(max(paths, key=lambda path: path.stat().st_mtime))
    return ""


def missing(settings: Render) -> str:
    """A sentence with the command that adds what rendering lacks, or an empty string if it lacks nothing."""
    chromium = find_chromium(settings)
    if settings.browser and not chromium:
        return f"render.browser is {settings.browser}, which is not a program. Set it to Chromium's path, or unset it."
    lacking = {}
    if find_spec("playwright") is None:
        lacking["Playwright"] = f"{sys.executable} -m pip install 'tidecrawl[render]'"
    if not chromium:
        lacking["Chromium"] = f"{sys.executable} -m playwright install --with-deps --only-shell chromium"
    return f"Rendering needs {' and '.join(lacking)}: {' && '.join(lacking.values())}" if lacking else ""


def _playwright_folder() -> Path:
    if folder := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return Path(folder)
    cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(cache), "ms-playwright")
