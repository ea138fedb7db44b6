"""The `parser` commands that need no services."""

import json

from harness.crawls import Crawl
from tests.support.shop_pages import specs


def test_learn_apply_and_extract_need_no_services(tmp_path):
    crawl = Crawl(tmp_path)
    for number, maker in enumerate(("Gull", "Tern", "Auk")):
        (crawl.folder / f"{maker}.html").write_text(
            specs(maker, number) + f"<p>${number}9.50</p><a>Add to cart</a>"
        )
    lines = [
        {"file": f"{x}.html", "fields": {"maker": x, "price": price}}
        for x, price in (("Gull", "$09.50"), ("Tern", "$19.50"))
    ]
    crawl.call("parser", "learn", crawl.file(lines, "examples.jsonl"), "--out", "p.json")
    assert json.loads(crawl.call("parser", "apply", "p.json", "Auk.html").stdout) == {
        "file": "Auk.html",
        "fields": {"maker": "Auk", "price": "$29.50"},
    }
    assert json.loads(crawl.run("extract", "--product", "Auk.html").stdout)["product"]["price"] == 29.5
    assert "names no site" in crawl.run("parser", "import", "p.json", status=2).stderr
    assert not (crawl.folder / "data").exists()
