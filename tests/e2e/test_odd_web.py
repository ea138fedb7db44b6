"""One crawl of odd and hostile servers: each gives its page or costs one URL, with a named outcome."""

import re
from datetime import UTC, datetime

import pytest
import trustme

from harness.crawls import Crawl
from tidecrawl.infra.simweb import (
    Article,
    BinaryAsHtml,
    Bomb,
    Bytes,
    CookieGate,
    Disconnect,
    Drip,
    Endless,
    Host,
    HugeHeaders,
    ManyLinks,
    MetaRefresh,
    NestedTags,
    OddContentEncoding,
    Redirect,
    RedirectLoop,
    ResetMidBody,
    SimWeb,
    Tls,
    WrongLength,
    violations,
)
from tidecrawl.infra.simweb.server import has_many_addresses

pytestmark = pytest.mark.skipif(not has_many_addresses(), reason="needs all of 127.0.0.0/8, as on Linux")

DELAY = 0.05
HEALTHY_PAGES = 60
PROSE = "This shop has sold walking shoes by the harbour for many years, and mends them too. " * 5

# What /start does, and the target whose page results.
ORDINARY = {
    "cookie-gate": (CookieGate(), "/start"),
    "shift-jis-location": (Redirect("/靴?q=表".encode("shift_jis")), "/%8CC?q=%95\\"),
    "utf-8-location": (Redirect("/靴?q=表".encode()), "/%E9%9D%B4?q=%E8%A1%A8"),
    "refresh": (MetaRefresh("/next"), "/next"),
    "refresh-with-text": (MetaRefresh("/next", text=PROSE), "/next"),
    "noscript-on-empty-page": (MetaRefresh("/next", noscript=True), "/next"),
    "noscript-on-full-page": (MetaRefresh("/next", noscript=True, text=PROSE), "/start"),
    "encoding-none": (OddContentEncoding("none"), "/start"),
    "encoding-charset": (OddContentEncoding("UTF-8"), "/start"),
    "plain-labelled-gzip": (OddContentEncoding("gzip"), "/start"),
    "gzip-labelled-br": (Article(gzip=True, headers={"Content-Encoding": "br"}), "/start"),
    "header-of-14-kb": (HugeHeaders(count=1, size=14_000), "/start"),
    "length-too-small": (WrongLength(-20), "/start"),
    "i❤": (Article(), "/start"),
}
# What /start does, and the outcome that it ends in.
HOSTILE = {
    "endless": (Endless(), "failed", "too_large"),
    "drip": (Drip(), "failed", "timeout"),
    "gzip-bomb": (Bomb(), "failed", "too_large"),
    "brotli-bomb": (Bomb(encoding="br"), "failed", "too_large"),
    "zstd-bomb": (Bomb(encoding="zstd"), "failed", "too_large"),
    "length-too-great": (WrongLength(), "failed", "disconnected"),
    "reset": (ResetMidBody(), "failed", "disconnected"),
    "silent": (Disconnect(), "failed", "disconnected"),
    "megabytes-of-headers": (HugeHeaders(), "failed", "headers_too_large"),
    "loop": (RedirectLoop(), "failed", "redirect_loop"),
    "endless-chain": (RedirectLoop(None), "failed", "too_many_redirects"),
    "to-mailto": (Redirect("mailto:editor@news.test"), "dropped", "unsupported_scheme"),
    "to-file": (Redirect("file:///tidecrawl-has-no-such-file"), "dropped", "unsupported_scheme"),
    "binary": (BinaryAsHtml(), "unread", "binary"),
    "million-links": (ManyLinks(), "failed", "too_large"),
}
# Whether the parser gets through these in time depends on the machine.
HEAVY = {
    "nested": NestedTags(),
    "million-short-links": Bytes(b"<html><body>" + b"<a href=a>" * 1_000_000),
}
# Each is served twice: under `.listed.test` it is in fetch.insecure_hosts.
TLS_FAULTS = {
    "expired": ("bad_certificate", "expired"),
    "wrong-name": ("bad_certificate", "not valid for"),
    "no-intermediate": ("missing_intermediate", "intermediate certificate"),
    "legacy": ("tls|legacy_tls", "legacy TLS"),  # a server need not say why it hangs up
}


def tls_hosts(folder):
    root, names = trustme.CA(), ("*.listed.test", "*.unlisted.test")
    root.cert_pem.write_to_path(folder / "ca.pem")
    certificates = {
        "sound": root.issue_cert(*names),
        "expired": root.issue_cert(*names, not_after=datetime(2020, 1, 1, tzinfo=UTC)),
        "wrong-name": root.issue_cert("other.test"),
        "no-intermediate": root.create_child_ca().issue_cert(*names),
        "legacy": root.issue_cert(*names),
    }
    for fault, certificate in certificates.items():
        path = folder / f"{fault}.pem"
        path.write_bytes(certificate.private_key_pem.bytes() + certificate.cert_chain_pems[0].bytes())
        for name in (f"{fault}.listed", f"{fault}.unlisted"):
            yield name, Host(f"{name}.test", tls=Tls(path, legacy=fault == "legacy"))


class World:
    def __init__(self, web, names):
        self.web = web
        self.index = {name: number for number, name in enumerate(names)}

    def url(self, name, target="/start"):
        return self.web.url(self.index[name], target)

    def targets(self, name):
        return [hit.target for hit in self.web.log() if hit.host == self.web.host(self.index[name])]

    def endings(self, url):
        """The outcomes that close the story of a submitted URL, wherever it led."""
        story = [row for row in self.outcomes if row["submitted_url"] == url]
        return [row for row in story if row["outcome"] not in ("waiting", "redirected", "fetched")]


@pytest.fixture(scope="module")
def world(kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    behaviours = {name: case[0] for name, case in (ORDINARY | HOSTILE).items()} | HEAVY
    hosts = {name: Host(f"{name}.test", routes={"/start": start}) for name, start in behaviours.items()}
    hosts |= dict(tls_hosts(folder))
    hosts |= {name: Host(f"{name}.test") for name in ("to-address", "to-name", "healthy")}
    # Named hosts are on 127.0.0.1, which alone is allowed. This one has another loopback address.
    hosts["inside"] = Host(alias="inside.test")
    with SimWeb(hosts.values()) as web, Crawl.quick(folder, kafka) as crawl:
        world = World(web, hosts)
        url = world.url
        world.by_name = by_name = f"http://inside.test:{web.port(world.index['inside'])}"
        web.replace(world.index["to-address"], Host(default=Redirect(url("inside", "/redirected"))))
        web.replace(world.index["to-name"], Host(default=Redirect(f"{by_name}/redirected")))
        lines = [
            *(url(name).replace(web.host(world.index["i❤"]), "i❤.test") for name in hosts),
            f"{by_name}/start",
            *(url(name, "/after") for name in (*HOSTILE, *HEAVY)),
            *(url("healthy", f"/{n}") for n in range(HEALTHY_PAGES)),
        ]
        crawl.settings |= {
            "politeness.delay": DELAY,
            "politeness.max_delay": 0.5,
            "fetch.timeout": 8,
            "fetch.tries": 2,
            "fetch.max_redirects": 5,
            "fetch.allow_networks": "127.0.0.1/32",
            "fetch.nameservers": web.nameserver,
            "fetch.ca_file": folder / "ca.pem",
            "fetch.insecure_hosts": "*.listed.test",
            "extract.deadline": 2,
        }
        world.done = crawl.run("crawl", "--from", crawl.file(lines))
        world.outcomes = crawl.rows("SELECT * FROM outcomes ORDER BY at")
        world.pages = {row["url"]: row["text"] for row in crawl.rows("SELECT url, text FROM pages")}
        world.dead = crawl.value("SELECT count() FROM dead")
        yield world


@pytest.mark.parametrize("name", ORDINARY)
def test_what_a_browser_opens_is_read(world, name):
    target = ORDINARY[name][1]
    assert world.targets(name)[-1] == target
    assert len(world.pages[world.url(name, target)]) > 200


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_response_ends_in_a_named_outcome(world, name):
    [ending] = world.endings(world.url(name))
    assert (ending["outcome"], ending["reason"]) == HOSTILE[name][1:]
    assert ending["detail"] and world.url(name) not in world.pages


@pytest.mark.parametrize("name", HEAVY)
def test_a_heavy_page_is_read_or_given_up_by_name(world, name):
    endings = [(row["outcome"], row["reason"]) for row in world.endings(world.url(name))]
    if world.url(name) in world.pages:
        assert endings == []
    else:
        assert endings in ([("unread", reason)] for reason in ("deadline", "memory", "no_text"))


@pytest.mark.parametrize("name", [*HOSTILE, *HEAVY])
def test_it_costs_one_url_and_not_its_host(world, name):
    assert world.url(name, "/after") in world.pages
    assert world.targets(name).count("/start") <= 2


@pytest.mark.parametrize("fault", TLS_FAULTS)
def test_a_tls_fault_is_named_and_the_setting_lets_it_through(world, fault):
    reason, cause = TLS_FAULTS[fault]
    [ending] = world.endings(world.url(f"{fault}.unlisted"))
    assert ending["outcome"] == "failed" and re.fullmatch(reason, ending["reason"])
    assert cause in ending["detail"] and "fetch.insecure_hosts" in ending["detail"]
    assert world.targets(f"{fault}.unlisted") == []
    assert world.url(f"{fault}.listed") in world.pages


def test_a_sound_certificate_needs_no_listing(world):
    assert world.url("sound.unlisted") in world.pages


def test_an_address_that_is_not_allowed_gets_no_request(world):
    for url in (*map(world.url, ("inside", "to-address", "to-name")), f"{world.by_name}/start"):
        [ending] = world.endings(url)
        assert (ending["outcome"], ending["reason"]) == ("failed", "address_refused")
        assert world.web.host(world.index["inside"]) in ending["detail"]
    assert not {hit.host for hit in world.web.log()} & {"inside.test", world.web.host(world.index["inside"])}


def test_a_healthy_host_beside_them_loses_nothing(world):
    targets = ["/start", *(f"/{n}" for n in range(HEALTHY_PAGES))]
    assert sorted(world.targets("healthy")) == sorted(["/robots.txt", *targets])
    assert all(world.url("healthy", target) in world.pages for target in targets)


def test_no_stage_restarted_and_no_message_died(world):
    assert not re.search(r"starting it again|Traceback|ERROR", world.done.stderr), world.done.stderr
    assert world.dead == 0


def test_no_host_is_treated_rudely(world):
    assert violations(world.web.log(), DELAY) == []
