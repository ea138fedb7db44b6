"""Parsers and engineers' functions in a running crawl."""

from harness.crawls import page_hits, until
from tests.support.shop_pages import example
from tidecrawl.infra.simweb import Host, SimWeb, Text


def test_parsers_and_functions_in_a_running_crawl(crawl):
    def page(number):
        html = f"<h1>Shirt {number}</h1><p>SKU: S{number}</p><p class=price>$5</p><i>first</i><u>=second</u>"
        return Text(f"<html>{html}", content_type="text/html")

    def publish(tag):
        layout = {"fields": {"note": {"selectors": [{"css": tag}]}}}
        crawl.call("parser", "import", crawl.file([{"site": "shop.example", "layouts": [layout]}], "p.json"))

    def items():
        return crawl.rows(
            "SELECT sku, availability, fields, mapKeys(faults) AS faults FROM items ORDER BY sku"
        )

    routes = {f"/item/{n}": page(n) for n in range(3)}
    routes |= {
        f"/api/stock?sku=S{n}": Text(text) for n, text in enumerate(['{"left": 0}', '{"left": 3}', "oops"])
    }
    (crawl.folder / "shops.py").write_text(example("python"))
    (crawl.folder / "crawl.toml").write_text(example("toml"))
    config = ("--config", "crawl.toml")
    with SimWeb([Host(name="shop.example", routes=routes)]) as web:
        crawl.settings["fetch.nameservers"] = web.nameserver
        running = crawl.start("run", *config)
        until(lambda: "Running" in running.stderr)
        publish("i")
        until(lambda: all(stage["workers"] for stage in crawl.status()["stages"].values()))
        crawl.call("submit", *(web.url(0, f"/item/{n}") for n in range(3)))
        wanted = [
            {
                "sku": f"S{n}",
                "availability": stock,
                "fields": {"note": "first"},
                "faults": ["availability"] * (not stock),
            }
            for n, stock in enumerate(["OutOfStock", "InStock", ""])
        ]
        until(lambda: items() == wanted, "the answers", every=1)
        publish("u")
        assert (
            "note': 'first'} -> {'note': '=second"
            in crawl.run("replay", "parse", "--dry-run", *config).stdout
        )
        crawl.run("replay", "parse", "--site", "shop.example", *config)
        assert items() == [each | {"fields": {"note": "=second"}} for each in wanted]
        assert "version 3" in crawl.call("parser", "rollback", "shop.example").stdout
        crawl.call("parser", "export", "--out", "git")
        assert "is unchanged" in crawl.call("parser", "import", "git/shop.example.json").stdout
        assert '"css": "i"' in (crawl.folder / "git/shop.example.json").read_text()
        crawl.call("replay", "judge")
        assert running.stop() == 0
        assert len(page_hits(web)) == 6
    assert crawl.value("SELECT sum(items) FROM stats_per_minute") == 3
    assert crawl.column("SELECT version FROM parsers ORDER BY version") == [1, 2, 3]
    crawl.call("export", "items", "--out", "items.parquet")
    assert crawl.value(f"SELECT sum(price) FROM file('{crawl.folder}/items.parquet')") == 15
