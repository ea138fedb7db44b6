"""Each page and action of the console, in a browser, against a real crawl."""

import csv
import io
import json
import re
import statistics
from pathlib import Path

import httpx
from playwright.sync_api import expect

from harness.browsers import look, press
from harness.crawls import page_hits, until
from tidecrawl.infra.simweb import Bytes, Catalogue, Host, SimWeb, Status, Text, linking
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.config import load_settings
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.submitter import Submitter

SCRIPT = "<script>alert('title')</script>"
GRAFANA = Path(__file__).parents[2] / "infra/deploy/grafana/dashboards/tidecrawl.json"


def hostile(bait):
    """Everything in it would ask the third host for something, if it could."""
    head = f"""<script src="{bait}"></script><link rel=stylesheet href="{bait}"><style>p {{background: url({bait})}}
        @import url({bait});</style><meta http-equiv=refresh content="600;url={bait}">"""
    body = f"""<img src="{bait}" onerror="alert(1)"><iframe src="{bait}"></iframe><script>alert(2)</script>
        <svg onload="alert(3)"><image href="{bait}"/></svg>"""
    return linking(f"=zebra {SCRIPT}", [(bait, "Away")], head).replace(b"</nav>", body.encode() + b"</nav>")


def figure(tab, selector):
    return [float(re.sub(r"[^\d.]", "", text)) for text in tab.locator(selector).all_inner_texts()]


def test_an_operator_runs_a_crawl_from_the_console(crawl, tab):
    crawl.settings["stats.timezone"] = "UTC"
    settings = load_settings(None, crawl.environment(), [], [])
    first = Host(
        robots=Text(f"User-agent: *\nDisallow: /private\n# {SCRIPT}"), routes={"/gone/*": Status(404)}
    )
    # Long enough not to be doubted as an interstitial, which would add requests.
    cart = linking("your cart" + ", which is empty" * 70, [])
    second = Host(default=Catalogue(), routes={"/cart/*": Bytes(cart)})
    with SimWeb([first, second, Host()]) as web:
        first.routes["/evil"] = Bytes(hostile(web.url(2, "/bait")))
        web.replace(0, first)
        running = crawl.start("run")
        console = running.console()

        def rows(query, **parameters):
            with open_store(settings, sink_only=True) as store:
                return store.rows(query, **parameters)

        def settle(requests):
            def is_idle():
                live = httpx.get(f"{console}/?format=json", timeout=60).json()["live"]
                return not (live["queued"] or any(stage["lag"] for stage in live["stages"].values()))

            until(lambda: len(page_hits(web)) >= requests, f"{requests} requests")
            for _ in range(2):
                until(is_idle, "the crawl to be idle", every=1.1)
                tab.wait_for_timeout(1100)

        def go(name):
            tab.get_by_role("navigation", name="Pages").get_by_role("link", name=name, exact=True).click()

        def submit(lines):
            go("Submit")
            tab.get_by_label("URLs, one a line").fill("\n".join(lines))
            press(tab, "Submit")

        tab.goto(console)
        expect(tab.locator("#limit")).to_contain_text("There is no input")
        expect(tab.get_by_text("Nothing was requested in this range")).to_be_visible()
        look(tab, "empty")

        paths = ["/evil", "/private", "/gone/1", "/gone/2", "/a.zip", "/1", *(f"/{n}" for n in range(20))]
        submit([*(web.url(0, path) for path in paths), "mailto:someone"])
        expect(tab.get_by_role("status")).to_have_text("Submitted 26 URLs; skipped 1 bad line.")
        expect(tab.locator("#problems")).to_contain_text("The list, line 27")
        look(tab, "submit")
        urls = [web.url(1, f"/cart/{n}") for n in range(60)]
        urls += [
            web.url(1, f"/item?ref={ref}&id={n}").replace("/item", f"/item/{n}")
            for n in range(12)
            for ref in "ab"
        ]
        table = "名前,URL\r\n" + "".join(f"品,{url}\r\n" for url in urls)
        upload = {"name": "urls.csv", "mimeType": "text/csv", "buffer": table.encode("cp932")}
        tab.get_by_label("Or a file").set_input_files(upload)
        press(tab, "Submit")
        expect(tab.get_by_role("status")).to_have_text("Submitted 84 URLs.")
        with Submitter(settings) as submitter:
            submitter.send(Topic.FETCHED, b"key", SCRIPT.encode())

        go("Overview")
        expect(tab.locator("#funnel tr").first).to_contain_text(re.compile(r"1[12]\d"))  # with no reload
        settle(90)
        check_overview(tab, rows)
        check_panels(rows)

        # Hosts
        go("Hosts")
        for column, host in (("Errors", 0), ("Requests", 1), ("Yield", 1)):
            tab.get_by_role("link", name=column, exact=True).click()
            expect(tab.locator("#hosts tbody th").first).to_have_text(web.host(host))
        look(tab, "hosts")
        tab.get_by_role("link", name=web.host(0), exact=True).click()
        expect(tab.locator("#robots pre")).to_contain_text(SCRIPT)
        expect(tab.locator("#requests")).to_have_text("23")
        page_of_host = tab.url
        press(tab, "Pause")
        expect(tab.get_by_role("heading", level=1)).to_contain_text("paused")
        tab.wait_for_timeout(2000)  # for the rule to reach the worker
        before = len(page_hits(web))
        submit([web.url(0, f"/later/{n}") for n in range(3)])
        tab.goto(page_of_host)
        expect(tab.locator("#backlog")).to_have_text("3")
        look(tab, "host")
        assert len(page_hits(web)) == before
        press(tab, "Exclude")
        expect(tab.locator("#backlog")).to_have_text("0")
        until(
            lambda: len(rows("SELECT 1 FROM outcomes WHERE outcome = 'dropped' AND url LIKE '%later%'")) == 3
        )
        tab.get_by_label("Delay").fill("soon")
        press(tab, "Slow down")
        expect(tab.get_by_role("alert")).to_contain_text("a time such as")
        tab.get_by_label("Delay").fill("1s")
        press(tab, "Slow down")
        press(tab, "Remove", "tr:has-text('--pause')")
        press(tab, "Remove", "tr:has-text('--drop')")
        expect(tab.get_by_role("status")).to_contain_text("3 URLs that it had dropped")
        settle(before + 3)
        one, two, three = page_hits(web)[before:]
        assert min(two.start - one.end, three.start - two.end) >= 1

        use_rules(tab, go, web)

        # Search, a URL's story and its copy
        go("Search")
        tab.get_by_label("Query").fill("zebra")
        tab.keyboard.press("Enter")
        expect(tab.locator(".hits mark").first).to_have_text("zebra")
        look(tab, "search")
        [hit] = csv.DictReader(io.StringIO(httpx.get(tab.url + "&format=csv").text.lstrip("\ufeff")))
        assert hit["title"] == f"'=zebra {SCRIPT}"
        tab.get_by_role("link", name=SCRIPT).click()
        expect(tab.locator("#text h2")).to_have_text(f"=zebra {SCRIPT}")
        frame = tab.frame_locator("iframe")
        expect(frame.locator("article")).to_contain_text("says little else")
        frame.get_by_text("Away").click()
        press(tab, "Fetch again")
        expect(tab.locator("#story")).to_contain_text(re.compile(r"fetched.*fetched", re.DOTALL))
        look(tab, "url")
        assert not [hit for hit in web.log() if hit.host == web.host(2)]

        go("Dead letters")
        expect(tab.locator("#letters code").first).to_have_text(SCRIPT)
        look(tab, "dead")
        press(tab, "Send again")
        expect(tab.get_by_role("status")).to_have_text("Sent 1 message again.")

        go("Replays")
        tab.get_by_label("Since").fill("yesterday-ish")
        press(tab, "Start")
        expect(tab.get_by_role("alert")).to_contain_text("is not a time")
        tab.get_by_label("Since").fill("")
        tab.get_by_label("Site").fill(web.host(0))
        before = len(web.log())
        press(tab, "Start")
        expect(tab.locator("#replays tbody")).to_contain_text("done")
        look(tab, "replays")
        assert (len(rows("SELECT 1 FROM pages WHERE replayed")), len(web.log())) == (24, before)

        for path in (
            "",
            "hosts",
            f"host?name={web.host(0)}&",
            "rules",
            "advice",
            "dead",
            "replays",
            "submit",
            "url",
        ):
            answer = httpx.get(f"{console}/{path}{'?' * ('?' not in path)}format=json", timeout=60)
            assert answer.status_code == 200 and answer.json(), path
        assert running.stop() == 0
        expect(tab.locator("#offline")).to_be_visible()


def check_overview(tab, rows):
    tab.reload()
    expect(tab.locator("canvas")).to_be_visible()
    look(tab, "overview")
    outcomes = {
        row["outcome"]: row["n"] for row in rows("SELECT outcome, count() AS n FROM outcomes GROUP BY 1")
    }
    ends = [
        outcomes.get(name, 0)
        for name in ("dropped", "duplicate", "disallowed", "waiting", "failed", "fetched")
    ]
    pages = len(rows("SELECT 1 FROM pages"))
    assert figure(tab, "#funnel td:nth-child(2)") == [sum(ends), *ends, pages]
    assert sum(ends) == 111 + len(rows("SELECT 1 FROM outcomes WHERE request_id LIKE 'probe-%'"))
    statuses = rows("SELECT status, count() AS n FROM fetches GROUP BY 1 ORDER BY 1")
    assert figure(tab, "#statuses th, #statuses td:nth-child(2)") == [
        n for row in statuses for n in row.values()
    ]
    [exact] = rows("SELECT quantilesExact(0.5, 0.9, 0.95, 0.99)(latency_ms) AS ms FROM fetches")
    assert figure(tab, "#latency td") == [int(str(ms)[:2].ljust(len(str(ms)), "0")) for ms in exact["ms"]]

    data = httpx.get(f"{tab.url}?format=json").json()
    counted = rows("SELECT toUInt32(minute) AS at, extracted FROM stats_per_minute")
    by_minute = {row["at"]: row["extracted"] for row in counted}
    values = [by_minute.get(at, 0) for at in data["chart"]["at"]]
    whole = values[:-1] or values
    assert data["chart"]["extracted"] == values and sum(values) == pages
    spread = [statistics.median(whole), statistics.fmean(whole), max(values), min(whole)]
    assert list(data["per_minute"]["extracted"].values()) == spread
    for name, seconds in (("day", 86_400), ("hour", 3600)):
        start = data["chart"]["at"][-1] // seconds * seconds
        assert data[name]["extracted"] == sum(n for at, n in by_minute.items() if at >= start)


def check_panels(rows):
    macros = {"$__fromTime": "now() - 3600", "$__toTime": "now() + 60", "$__interval_s": "60"}
    panels = json.loads(GRAFANA.read_text())["panels"]
    grafana = {
        panel["title"]: rows(re.sub(r"\$__\w+", lambda name: macros[name[0]], panel["targets"][0]["rawSql"]))
        for panel in panels
    }
    own = {
        row["title"]: rows(row["query"], rounding=60, seconds=3600)
        for row in rows("SELECT * FROM dashboards")
    }
    values = [
        {title: [row["value"] for row in found] for title, found in each.items()} for each in (grafana, own)
    ]
    assert values[0] == values[1] and all(values[0].values())
    assert sum(values[0]["Pages a minute"]) == len(rows("SELECT 1 FROM pages"))


def use_rules(tab, go, web):
    go("Rules")
    form = tab.locator("#edit")
    form.get_by_label("Pattern").fill("(")
    form.get_by_label("Action").select_option("drop")
    press(tab, "Save")
    expect(tab.get_by_role("alert")).to_contain_text("is not an RE2 pattern")
    form.get_by_label("Pattern").fill("/print")
    form.get_by_label("Note").fill(SCRIPT)
    press(tab, "Save")
    tab.locator("tr:has-text('/print')").get_by_role("link", name="Edit").click()
    form.get_by_label("Pattern").fill("/pdf")
    press(tab, "Save")
    for path, verdict in (("/pdf", "would not be fetched"), ("/print?utm_source=x", "/print")):
        tab.get_by_label("Try a URL").fill(f"example.com{path}")
        press(tab, "Try")
        expect(tab.locator("#trial .note")).to_contain_text(verdict)
    learned = "#learned tr:has-text('ref')"
    tab.locator(learned).get_by_text("pages agree").click()
    expect(tab.locator(learned).get_by_text("Same:").first).to_be_visible()
    look(tab, "rules")
    press(tab, "Pin", learned)
    expect(tab.locator(learned)).to_contain_text("pinned")
    press(tab, "Veto", learned)
    expect(tab.locator(learned)).to_contain_text("vetoed")
    tab.get_by_role("link", name="Advice").click()
    look(tab, "advice")
    press(tab, "Accept")
    expect(tab.get_by_role("status")).to_contain_text(f"--host {web.host(1)} --path /cart --drop")
