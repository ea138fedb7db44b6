"""`tidecrawl.get`, `tidecrawl.extract` and the command `get`, against the simulated web."""

import asyncio
import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise

import psutil
import pytest

import tidecrawl
from harness.crawls import Crawl
from tidecrawl.agents.content.text import language
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.console.getting.getter import _lean_http_imports
from tidecrawl.infra.simweb import (
    Bytes,
    CookieGate,
    Hang,
    Host,
    Redirect,
    RedirectLoop,
    ScriptOnly,
    SimWeb,
    Status,
    Text,
)
from tidecrawl.schemas.bodies import pack

PROSE = (
    "The tide comes in twice a day, and the harbour fills with boats that wait for the water to turn. " * 4
)
PAGE = f"""<html lang=en><meta charset=shift_jis><title>Tides</title><nav><a href=/>Home</a></nav>
<article><h1>Tides</h1><p>{PROSE} See <a href=tables>the café's tables</a>.</p><p>{PROSE}</p></article>"""
OFFER = {"@type": "Offer", "price": "12.50", "priceCurrency": "EUR"}
KETTLE = json.dumps({"@context": "https://schema.org", "@type": "Product", "name": "Kettle", "offers": OFFER})
PRODUCT = f"<title>Kettle</title><script type=application/ld+json>{KETTLE}</script><h1>Kettle</h1><p>{PROSE}"
QUICK = {"politeness.delay": 0.01, "politeness.start_delay": 0.01}

# A process remembers its hosts, so each that is made to wait serves one test.
PLAIN, OTHER, MOVED_RULES, DOWN, MISSING, PACED, SLOW_RULES, BUSY, MEMBERS, RULED = HOSTS = range(10)


@pytest.fixture(scope="module")
def web():
    rules = Text("User-agent: *\nDisallow: /private\n")
    with SimWeb([Host() for _ in HOSTS]) as web:
        routes = {
            "/tides": Bytes(PAGE.encode(), content_type="text/html; charset=utf-8"),
            "/kettle": Bytes(PRODUCT.encode()),
            "/old": Redirect("/tides"),
            "/to-private": Redirect("/private/a"),
            "/away": Redirect(web.url(OTHER, "/landed")),
            "/away-private": Redirect(web.url(OTHER, "/private/b")),
            "/to-mail": Redirect("mailto:a@example.com"),
            "/gate": CookieGate(),
            "/loop": RedirectLoop(),
            "/gone": Status(404),
            "/broken": Status(500),
            "/hang": Hang(),
            "/app": ScriptOnly(),
            "/check": Bytes(b"<title>Just a moment...</title>"),
            "/picture": Bytes(b"\x89PNG\r\n\x1a\n" + bytes(100), content_type="image/png"),
            "/escapes": Bytes(f"<p>{PROSE}\x1b]0;title\x07 &#x9b;2J \u202eend".encode()),
        }
        hosts = {
            PLAIN: Host(robots=rules, routes=routes),
            OTHER: Host(robots=rules),
            MOVED_RULES: Host(robots=Redirect("/rules.txt"), routes={"/rules.txt": rules}),
            DOWN: Host(robots=Status(503)),
            PACED: Host(robots=Text("User-agent: *\nCrawl-delay: 0.3\n")),
            SLOW_RULES: Host(robots=Text("User-agent: *\nCrawl-delay: 3600\n")),
            BUSY: Host(default=Status(429, retry_after=600)),
            MEMBERS: Host(routes={"/away": Redirect(web.url(OTHER, "/guest")), "/locked": Status(401)}),
        }
        for index, host in hosts.items():
            web.replace(index, host)
        yield web


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def get(url, settings=None, **more):
    return tidecrawl.get(url, settings=QUICK | (settings or {}), trusted=True, **more)


def failure(url, settings=None, **more):
    with pytest.raises(tidecrawl.PageError) as raised:
        get(url, settings, **more)
    return raised.value


def hits(web, index):
    return [hit for hit in web.log() if hit.host == web.host(index)]


def targets(web, index):
    return [hit.target for hit in hits(web, index)]


class TestExtract:
    @pytest.mark.parametrize(
        "body", [PAGE, PAGE.replace("shift_jis", "utf-8").encode()], ids=["text", "bytes"]
    )
    def test_a_page(self, body):
        page = tidecrawl.extract(body, "example.com/sea/")
        assert (page.title, page.language, page.product, page.reason) == ("Tides", "en", None, "")
        assert "café" in page.text and "Home" not in page.text
        assert "[the café's tables](https://example.com/sea/tables)" in page.markdown

    def test_a_product(self):
        product = tidecrawl.extract(PRODUCT).product
        assert (product.name, product.price, product.currency) == ("Kettle", Decimal("12.50"), "EUR")

    @pytest.mark.parametrize("tag", ["section", "span", "pre", "my-card"])
    def test_a_fragment_is_html(self, tag):
        assert tidecrawl.extract(f"<{tag}>High <b>tide</b></{tag}>").text == "High tide"

    @pytest.mark.parametrize("name", ["https://example.com/", "saved/page.html"])
    def test_a_name_in_place_of_a_body_is_warned_of(self, name):
        with pytest.warns(UserWarning, match="takes a body"):
            tidecrawl.extract(name)

    def test_a_declared_type_is_followed(self):
        assert (
            tidecrawl.extract("Write <b> for bold.", content_type="text/plain").text == "Write <b> for bold."
        )

    @pytest.mark.parametrize(
        ("body", "reason"),
        [("", "no_text"), (b"\x89PNG\r\n\x1a\n", "unsupported_type"), (bytes(11 << 20), "too_large")],
    )
    def test_a_body_with_no_page_has_a_reason(self, body, reason):
        page = tidecrawl.extract(body)
        assert (page.text, page.reason) == ("", reason) and page.error

    @pytest.mark.parametrize(
        "arguments", [{"html": None}, {"url": "ftp://a.test/"}, {"settings": {"fetch": {"timeuot": 1}}}]
    )
    def test_wrong_arguments(self, arguments):
        with pytest.raises(tidecrawl.InputError):
            tidecrawl.extract(**{"html": PAGE} | arguments)


class TestGet:
    def test_redirects_are_followed_and_nothing_is_stored(self, web, tmp_path):
        page = get(web.url(PLAIN, "/old?utm_source=a"))
        assert (page.url, page.status, page.title) == (web.url(PLAIN, "/tides"), 200, "Tides")
        assert page.submitted_url == web.url(PLAIN, "/old?utm_source=a") and "/old" in targets(web, PLAIN)
        assert get(web.url(PLAIN, "/gate")).text
        assert not list(tmp_path.iterdir())

    @pytest.mark.parametrize(
        ("target", "reason", "status"),
        [
            ("/gone", "http_404", 404),
            ("/broken", "http_500", 500),
            ("/loop", "redirect_loop", 302),
            ("/to-mail", "unsupported_scheme", 0),
            ("/check", "challenge", 200),
            ("/app", "needs_browser", 200),
            ("/picture", "unsupported_type", 200),
            ("/a.zip", "rule", 0),
        ],
    )
    def test_a_url_with_no_page_raises(self, web, target, reason, status):
        error = pickle.loads(pickle.dumps(failure(web.url(PLAIN, target))))
        assert (error.reason, error.status) == (reason, status) and target in str(error)

    def test_limits(self, web):
        assert failure(web.url(PLAIN, "/tides"), {"fetch.max_bytes": 100}).reason == "too_large"
        assert failure(web.url(PLAIN, "/old"), {"fetch.max_redirects": 0}).reason == "too_many_redirects"
        assert (
            failure(web.url(PLAIN, "/hang"), {"fetch.timeout": 1, "politeness.max_delay": 0}).reason
            == "timeout"
        )

    def test_robots_txt_holds_at_every_hop(self, web):
        anywhere = {"fetch.allow_networks": ["127.0.0.0/8"]}
        for target in ("/private/a", "/to-private", "/away-private"):
            assert failure(web.url(PLAIN, target), anywhere).reason == "robots"
        assert failure(web.url(MOVED_RULES, "/private/c")).reason == "robots"
        assert get(web.url(MOVED_RULES, "/open")).text
        assert targets(web, MOVED_RULES) == ["/robots.txt", "/rules.txt", "/open"]
        assert not [hit for hit in web.log() if hit.target.startswith("/private")]

    def test_a_host_whose_rules_cannot_be_read_is_left_alone(self, web):
        patient = {"fetch.retry_delay": 600}
        assert [failure(web.url(DOWN, page), patient).reason for page in ("/a", "/b")] == [
            "robots_unavailable"
        ] * 2
        assert targets(web, DOWN) == ["/robots.txt"]

    @pytest.mark.parametrize(
        ("index", "settings"), [(PACED, {}), (MISSING, {"politeness.delay": 0.3, "politeness.jitter": False})]
    )
    def test_calls_from_several_threads_keep_the_hosts_delay(self, web, index, settings):
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda number: get(web.url(index, f"/{number}"), settings), range(3)))
        assert len(seen := hits(web, index)) == 4
        assert min(later.start - earlier.start for earlier, later in pairwise(seen)) >= 0.3

    def test_a_long_wait_is_an_error_and_no_request(self, web):
        assert "Crawl-delay: 3600" in str(failure(web.url(SLOW_RULES, "/a")))
        assert [failure(web.url(BUSY, page)).reason for page in ("/a", "/b")] == ["http_429", "host_wait"]
        assert (targets(web, SLOW_RULES), targets(web, BUSY)) == (["/robots.txt"], ["/robots.txt", "/a"])

    def test_only_a_trusted_urls_own_server_is_exempt_from_the_guard(self, web):
        assert get(web.url(OTHER, "/first")).text
        before = targets(web, OTHER)
        assert failure(web.url(PLAIN, "/away")).reason == "address_refused"
        with pytest.raises(tidecrawl.PageError, match="allow_networks"):
            tidecrawl.get(web.url(OTHER, "/second"), settings=QUICK)
        assert targets(web, OTHER) == before

    def test_a_secret_reaches_its_own_origin_alone(self, web, tmp_path):
        config = tmp_path / "get.toml"
        config.write_text(
            f'[[credential]]\nhost = "{web.host(MEMBERS)}"\nheaders = {{ X-Key = "sesame-sesame" }}\n'
        )
        url = web.url(MEMBERS, "/away").replace("//", "//ann:secret-word@")
        page = get(url, {"fetch.allow_networks": "127.0.0.0/8"}, config=config)
        own, guest = hits(web, MEMBERS)[-1].headers, hits(web, OTHER)[-1]
        assert (own["x-key"], own["authorization"]) == ("sesame-sesame", "Basic YW5uOnNlY3JldC13b3Jk")
        assert guest.target == "/guest" and not guest.headers.keys() & {"x-key", "authorization", "cookie"}
        assert "secret-word" not in repr(page)
        assert get(web.url(MEMBERS, "/sets-a-cookie"), config=config).text
        assert failure(web.url(MEMBERS, "/locked"), config=config).reason == "login_expired"
        assert list(tmp_path.iterdir()) == [config]

    def test_the_config_files_rules_apply(self, web, tmp_path):
        rules = {"/cart": 'action = "drop"', "/later": "pause = true", "/few": "pages_a_day = 1"}
        config = tmp_path / "get.toml"
        config.write_text(
            "".join(
                f'[[rule]]\nhost = "{web.host(RULED)}"\npath = "{path}"\n{effect}\n'
                for path, effect in rules.items()
            )
        )
        assert get(web.url(RULED, "/few/1"), config=config).text
        reasons = [failure(web.url(RULED, path), config=config).reason for path in rules]
        assert reasons == ["rule", "paused", "daily_cap"]
        assert targets(web, RULED) == ["/robots.txt", "/few/1"]

    async def test_beside_a_running_loop(self, web):
        url = web.url(PLAIN, "/tides")
        assert get(url) == await asyncio.to_thread(get, url)


SCRIPT = """
import sys
before = set(sys.modules)
import tidecrawl
assert set(sys.modules) - before == {"tidecrawl"}
import asyncio, logging, multiprocessing, signal, psutil

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return handlers, logging.root.handlers[:], logging.root.manager.disable, type(asyncio.get_event_loop_policy())

before = state()
print(tidecrawl.get(sys.argv[1], trusted=True,
    settings={"politeness.delay": 0, "politeness.start_delay": 0}).title, flush=True)
assert state() == before
print(*(child.pid for child in psutil.Process().children()), flush=True)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(tidecrawl.extract, ["<title>Forked</title><p>The text."]).title)
"""


def test_a_script_is_left_as_it_was_and_leaves_nothing_behind(web, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-W", "always::ResourceWarning", "script.py", web.url(PLAIN, "/tides")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr) == (0, "")
    title, workers, forked = done.stdout.splitlines()
    assert (title, forked) == ("Tides", "Forked")
    assert workers and not any(psutil.pid_exists(int(pid)) for pid in workers.split())


def test_text_alone_needs_no_language_model(monkeypatch):
    monkeypatch.setattr(language, "_identifier", None)
    page = pack("<p>La marée monte deux fois par jour.".encode())
    content = read_body(page, datetime.now(UTC), "", "", "", Asked(language=False))
    assert (content.text, content.language) == ("La marée monte deux fois par jour.", "")


def test_the_commands_imports_leave_the_chosen_certificates(monkeypatch):
    monkeypatch.setattr(sys, "modules", dict(sys.modules))
    monkeypatch.setenv("SSL_CERT_FILE", "own.pem")
    with _lean_http_imports():
        pass
    assert os.environ["SSL_CERT_FILE"] == "own.pem"


def test_every_public_name_exists():
    assert all(getattr(tidecrawl, name).__name__ == name for name in tidecrawl.__all__)


class TestCommand:
    def run(self, folder, *arguments, status=0):
        quick = [f"--set={name}={value}" for name, value in QUICK.items()]
        return Crawl(folder).run("get", *arguments, *quick, status=status)

    def test_markdown_in_order_with_failures_on_stderr(self, web, tmp_path):
        urls = [web.url(PLAIN, target) for target in ("/tides", "/app", "/escapes")]
        done = self.run(tmp_path, *urls, status=1)
        assert (
            done.stdout.startswith(f"<!-- {urls[0]} -->\n\n# Tides\n")
            and f"\n\n<!-- {urls[2]} -->" in done.stdout
        )
        assert not set(done.stdout) & set("\x1b\x07\x9b\u202e")
        assert f"{urls[1]}: needs_browser" in done.stderr and "JavaScript" in done.stderr

    def test_markdown_alone_loads_no_more_than_it_needs(self, web):
        command = [
            sys.executable,
            "-m",
            "tidecrawl.console",
            "get",
            web.url(PLAIN, "/tides"),
            web.url(PLAIN, "/gone"),
        ]
        environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "TIDECRAWL_FETCH__USER_AGENT": "lean/1"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
        assert done.returncode == 1 and "# Tides" in done.stdout
        assert hits(web, PLAIN)[-1].headers["user-agent"] == "lean/1"
        imported = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
        assert not {"rich", "rocksdict"} & set(imported)
        assert imported.count("asyncio") == imported.count("numpy") == 1  # in the command, and in its worker

    def test_json_has_the_fields_of_extract(self, web, tmp_path):
        url = web.url(PLAIN, "/kettle")
        found, gone = map(
            json.loads,
            self.run(tmp_path, url, web.url(PLAIN, "/gone"), "--json", status=1).stdout.splitlines(),
        )
        (tmp_path / "kettle.html").write_text(PRODUCT)
        saved = json.loads(
            Crawl(tmp_path).run("extract", "--markdown", "--product", "--url", url, "kettle.html").stdout
        )
        del saved["file"]
        assert saved.items() <= found.items() and found["product"]["price"] == 12.5
        assert (gone["reason"], gone["status"]) == ("http_404", 404)

    def test_a_wrong_url_is_refused_before_any_request(self, web, tmp_path):
        self.run(tmp_path, web.url(PLAIN, "/never"), "ftp://a.test/", status=2)
        assert "/never" not in targets(web, PLAIN)
