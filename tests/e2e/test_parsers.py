"""The parser language, learning, the `parser` commands and engineers' functions."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from harness.crawls import page_hits, until
from tidecrawl.agents.parse import studio, surveying
from tidecrawl.agents.parse.job import Body
from tidecrawl.agents.parse.reading import read
from tidecrawl.infra.simweb import Host, SimWeb, Text
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.parsers import ParserError, fits, read_parser
from tidecrawl.streams.codecs import encode

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "parsers.md").read_text()
SIZES = """<html><meta charset=utf-8><p id=spec>素材: 麻 100%</p><div class=photos><img data-large=/1.jpg></div>
    <script>var page = {"productName": "Shirt", "price": 1}</script><b class=brand>ブランド：うみねこ</b>
    <table class=sizes><tr><th>size<tr><td>S-1<td>¥12,800（税込）<tr><td>M-1<td>１３，８００円</table>"""


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def body(html, path="/item/1"):
    return Body(f"https://shop.example{path}", "text/html", pack(html.encode()))


def test_the_manuals_parser_reads_variants_and_leaves_the_rest_to_the_automatic_reading():
    parser = encode(read_parser(json.loads(example("json")), "the manual"))
    parsed = read(body(SIZES), parser)
    assert [(each.name, each.sku, each.price) for each in parsed.products] == [
        ("Shirt", "S-1", 12800),
        ("Shirt", "M-1", 13800),
    ]
    first = parsed.products[0]
    assert (first.fields, first.images, first.brand) == (
        {"material": "麻"},
        ["https://shop.example/1.jpg"],
        "うみねこ",
    )
    assert not parsed.faults and not read(body(SIZES, "/news/1"), parser).by_parser
    assert set(read(body("<html><h1>New</h1>"), parser).faults) == {"name", "material", "images", "records"}


def test_the_first_layout_that_applies_is_used():
    layouts = [
        {"when": {"css": name}, "fields": {"name": {"selectors": [{"css": name}]}}}
        for name in ("#old", "#new")
    ]
    parser = encode(read_parser({"layouts": layouts}, ""))
    assert read(body("<html><p id=new>Shirt</p>"), parser).products[0].name == "Shirt"


@pytest.mark.parametrize(
    ("selector", "place"),
    [
        ({"xpath": "//p["}, "[1].xpath: '//p[' is not valid"),
        ({"xpath": "nothing(1)"}, "[1].xpath"),
        ({"css": "p >> a"}, "[1].css"),
        ({"json": "$["}, "[1].json"),
        ({"css": "p", "pattern": r"(a)\1"}, "[1].pattern"),
        ({"css": "p", "xpath": "//p"}, "[1]: give one of"),
        ({"ccs": "p"}, "[1] has no key 'ccs'"),
    ],
)
def test_a_bad_selector_is_refused_with_its_place(selector, place):
    with pytest.raises(ParserError, match=re.escape(f"layouts[0].fields.price.selectors{place}")):
        read_parser({"layouts": [{"fields": {"price": {"selectors": [{"css": "b"}, selector]}}}]}, "p.json")


def specs(maker, rows=0):
    extra = "<tr><td>Colour</td><td>Red</td></tr>" * rows
    return f"<html><h1>{maker} shirt</h1><table>{extra}<tr><td>Maker:</td><td>{maker}</td></tr></table>"


def test_a_learned_selector_goes_by_the_label_and_not_the_place():
    field, missed = studio.taught("made_by", [(body(specs(name)), name) for name in ("Gull", "Tern")], [])
    assert not missed and "Maker:" in field.selectors[0].xpath


@pytest.mark.parametrize(
    ("seen", "other", "not_one"),
    [
        ("/collections/hats/products/cap", "/products/shirt", "/collections/hats"),
        ("/goods.php?cat=1&item_id=5", "/goods.php?item_id=77", "/goods.php?cat=1"),
        ("/wear/5", "/wear/77?from=top", "/shelf/1"),
    ],
)
def test_one_products_url_gives_a_pattern_for_the_rest(seen, other, not_one):
    globs = surveying.globs_of([f"https://shop.example{seen}"])
    assert [fits(globs, f"https://shop.example{path}") for path in (seen, other, not_one)] == [
        True,
        True,
        False,
    ]


def test_all_that_the_shops_pages_say_has_a_translation():
    web = ROOT / "console" / "web"
    texts = "".join(file.read_text() for file in [*web.glob("templates/*"), *web.glob("pages/*.py")])
    said = set(re.findall(r'\b(?:_|said)\(\s*"(.*?)"\s*\)', texts))
    assert len(said) > 50 and said <= tomllib.loads((web / "japanese.toml").read_text()).keys()


def test_learn_apply_and_extract_need_no_services(crawl):
    for number, maker in enumerate(("Gull", "Tern", "Auk")):
        (crawl.folder / f"{maker}.html").write_text(
            specs(maker, number) + f"<p>${number}9.50</p><a>Add to cart</a>"
        )
    lines = [
        {"file": f"{x}.html", "fields": {"maker": x, "price": price}}
        for x, price in (("Gull", "$09.50"), ("Tern", "$19.50"))
    ]
    crawl.run("parser", "learn", crawl.file(lines, "examples.jsonl"), "--out", "p.json")
    assert json.loads(crawl.run("parser", "apply", "p.json", "Auk.html").stdout) == {
        "file": "Auk.html",
        "fields": {"maker": "Auk", "price": "$29.50"},
    }
    assert json.loads(crawl.run("extract", "--product", "Auk.html").stdout)["product"]["price"] == 29.5
    assert "names no site" in crawl.run("parser", "import", "p.json", status=2).stderr
    assert not (crawl.folder / "data").exists()


def test_parsers_and_functions_in_a_running_crawl(crawl):
    def page(number):
        html = f"<h1>Shirt {number}</h1><p>SKU: S{number}</p><p class=price>$5</p><i>first</i><u>=second</u>"
        return Text(f"<html>{html}", content_type="text/html")

    def publish(tag):
        layout = {"fields": {"note": {"selectors": [{"css": tag}]}}}
        crawl.run("parser", "import", crawl.file([{"site": "shop.example", "layouts": [layout]}], "p.json"))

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
        crawl.run("submit", *(web.url(0, f"/item/{n}") for n in range(3)))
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
        assert "version 3" in crawl.run("parser", "rollback", "shop.example").stdout
        crawl.run("parser", "export", "--out", "git")
        assert "is unchanged" in crawl.run("parser", "import", "git/shop.example.json").stdout
        assert '"css": "i"' in (crawl.folder / "git/shop.example.json").read_text()
        crawl.run("replay", "judge")
        assert running.stop() == 0
        assert len(page_hits(web)) == 6
    assert crawl.value("SELECT sum(items) FROM stats_per_minute") == 3
    assert crawl.column("SELECT version FROM parsers ORDER BY version") == [1, 2, 3]
    crawl.run("export", "items", "--out", "items.parquet")
    assert crawl.value(f"SELECT sum(price) FROM file('{crawl.folder}/items.parquet')") == 15
