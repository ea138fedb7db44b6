"""The parts of the browser that need no Chromium."""

import subprocess
import sys

import pytest

from tidecrawl.infra.browser import finding
from tidecrawl.infra.browser.cpu_share import CpuShare
from tidecrawl.infra.browser.messages import Answer
from tidecrawl.infra.browser.requests import Requests
from tidecrawl.schemas.settings import Render


def test_finding_the_browser_does_not_import_playwright():
    code = "import sys, tidecrawl.infra.browser.finding; sys.exit('playwright' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_what_is_missing_comes_with_its_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    assert "needs Chromium: " in finding.missing(Render())
    assert "-m playwright install" in finding.missing(Render())
    program = tmp_path / "chromium-1260/chrome-linux64/chrome"
    program.parent.mkdir(parents=True)
    program.touch(0o755)
    assert finding.missing(Render()) == ""
    assert "render.browser is absent" in finding.missing(Render(browser="absent"))
    monkeypatch.setattr(finding, "find_spec", lambda _: None)
    assert finding.missing(Render(browser=str(program))).endswith("-m pip install 'tidecrawl[render]'")


@pytest.mark.parametrize(
    ("used", "idle", "overdrawn"), [(0.9, 0, False), (1.5, 0, True), (3, 1, False), (4, 0, True)]
)
def test_the_browser_may_pass_its_share_only_while_cores_stand_idle(used, idle, overdrawn):
    share = CpuShare(0.25, cores=4)
    for _ in range(10):
        share.record(1, used, idle)
    assert share.overdrawn == overdrawn


@pytest.mark.parametrize(
    ("method", "url", "resource", "asked"),
    [
        ("GET", "https://cdn.example.net/app.js", "Script", True),
        ("GET", "https://www.googletagmanager.com/gtm.js", "Script", False),
        ("GET", "https://notdoubleclick.net/app.js", "Script", True),
        ("POST", "https://api.example.com/query", "XHR", True),
        ("POST", "https://api.example.net/query", "XHR", False),
        ("POST", "https://www.example.com/form", "Document", False),
        ("DELETE", "https://www.example.com/item", "XHR", False),
        ("GET", "https://www.example.com/a.png", "Image", False),
        ("GET", "file:///a.js", "Script", False),
    ],
)
async def test_which_requests_reach_the_caller(method, url, resource, asked):
    async def answer(ask):
        return Answer(200, [], b"", ask.url)

    requests = Requests("https://www.example.com/", answer, Render())
    await requests.respond(
        {"request": {"url": url, "method": method, "headers": {}}, "resourceType": resource}
    )
    assert requests.count == asked
