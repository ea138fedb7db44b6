import json
import re

import pytest

from harness.crawls import Crawl
from tidecrawl.console.inputs.rule_files import read_rules
from tidecrawl.schemas.config import load_settings
from tidecrawl.schemas.errors import RuleError
from tidecrawl.schemas.messages import Purpose, Request
from tidecrawl.schemas.policy.parameters import shape_of
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import Learned, Standing, read_rule
from tidecrawl.schemas.settings import Rules
from tidecrawl.schemas.urls import normalise

A = "https://www.a.test"


def book(*rules, **settings):
    book = Rulebook(Rules(**settings))
    for fields in rules:
        rule = read_rule(fields, "here")
        book.put(rule.id, rule)
    return book


def ruling(book, url, **fields):
    return book.ruling(Request(**{"id": "1", "url": normalise(url), "at": 0, **fields}))


@pytest.mark.parametrize(
    ("where", "hits", "misses"),
    [
        (
            {"path": "/cart"},
            ["/cart", "/cart/", "/cart/x", "/cart?a=1", "/c%61rt;x"],
            ["/cartoons", "/x/cart", "/Cart"],
        ),
        ({"path": "/"}, ["/", "/x/y"], []),
        ({"path": "/buy/"}, ["/buy/", "/buy/x"], ["/buy", "/buyer"]),
        ({"path": "/買い物"}, ["/買い物/1", "/%e8%b2%b7%e3%81%84%e7%89%a9"], ["/買い物籠"]),
        ({"glob": "/*/print"}, ["/a/print", "/a/b/print"], ["/a/printer", "/print"]),
        ({"glob": "*.pdf"}, ["/a.pdf"], ["/apdf", "/a.pdf.html"]),
        ({"glob": "/s?q=*"}, ["/s?q=1"], ["/sxq=1"]),
        ({"pattern": r"[?&]page=\d{3,}"}, ["/?page=100"], ["/?page=99"]),
        ({"site": "A.test"}, ["/", "https://a.test/", "http://x.y.a.test:81/"], ["https://ba.test/"]),
        (
            {"host": "www.a.test"},
            ["/", "http://www.a.test:81/"],
            ["https://a.test/", "https://x.www.a.test/"],
        ),
        ({"site": "例え.test"}, ["https://xn--r8jz45g.test/"], ["/"]),
    ],
)
def test_conditions(where, hits, misses):
    rules = book(where | {"drop": True})
    dropped = [
        url for url in hits + misses if ruling(rules, A + url if url.startswith("/") else url).removed_by
    ]
    assert dropped == hits


def test_the_most_specific_rule_decides_each_effect():
    rules = book(
        {"path": "/cart", "drop": True},
        {"site": "a.test", "drop": True, "ttl": "1d", "id": "site"},
        {"site": "a.test", "path": "/shop", "allow": True},
        {"host": "www.a.test", "path": "/shop/old", "drop": True, "id": "old"},
        {"site": "b.test", "allow": True},
    )
    assert ruling(rules, A + "/x").removed_by.id == "site"
    assert ruling(rules, A + "/shop/1").removed_by is None
    assert ruling(rules, A + "/shop/1").ttl.ttl == 86_400
    assert ruling(rules, A + "/shop/old/1").removed_by.id == "old"
    assert ruling(rules, "https://b.test/cart/a.jpg").removed_by is None
    rules.put("old", None)
    assert ruling(rules, A + "/shop/old/1").removed_by is None


@pytest.mark.parametrize(
    ("rules", "target", "left"),
    [
        ([], "/?b=%7e&UTM_Source=x&a=1+2&gclid=1", "/?b=%7e&a=1+2"),
        ([], "/p;jsessionid=AB12?PHPSESSID=1", "/p"),
        ([], "/p;color=red?a=&&sid=1&", "/p;color=red?a=&&sid=1&"),
        ([{"strip": "ref,aff_*"}], "/?ref=1&aff_id=2&refund=3", "/?refund=3"),
        ([{"strip": "*", "keep": "id"}], "/?x=1&id=2", "/?id=2"),
        (
            [{"site": "a.test", "keep": "utm_id,jsessionid"}],
            "/;jsessionid=1?utm_id=1&utm_term=2",
            "/;jsessionid=1?utm_id=1",
        ),
        ([{"strip": "色"}], "/?色=1&a=2", "/?a=2"),
    ],
)
def test_stripping(rules, target, left):
    assert ruling(book(*rules), A + target).url == A + left


def test_a_redirect_that_adds_a_parameter_keeps_it():
    assert ruling(book(), A + "/?PHPSESSID=1", chain=[A + "/"]).url == A + "/?PHPSESSID=1"
    assert ruling(book(), A + "/?PHPSESSID=1", chain=[A + "/other"]).url == A + "/"


def test_files_are_dropped_for_pages_only_and_each_default_can_be_turned_off():
    assert ruling(book(), A + "/a.JPG?w=1").removed_by.id == "default-files"
    for url in ("/a.pdf", "/wiki/File:A.jpg", "/Node.js", "/jpg", "/?f=a.jpg"):
        assert ruling(book(), A + url).removed_by is None
    assert ruling(book(), "https://a.zip").removed_by is None
    assert ruling(book(), A + "/a.jpg", purpose=Purpose.IMAGE).removed_by is None
    off = ruling(
        book(drop_files=False, strip_tracking=False, strip_sessions=False), A + "/a.jpg?gclid=1&cfid=2"
    )
    assert (off.removed_by, off.stripped_by) == (None, ())


def test_a_url_is_not_forwarded_to_a_crawl_that_it_came_from():
    rules = book({"forward": "shops"})
    assert ruling(rules, A).removed_by.forward == "shops"
    assert ruling(rules, A, id="1@shops@>2").removed_by is None


@pytest.mark.parametrize(
    ("standing", "kept"), [("learned", range(20, 61)), ("pinned", [0]), ("vetoed", [2000])]
)
def test_a_learned_parameter_is_stripped_but_for_a_sample(standing, kept):
    rules = book()
    fields = {"id": "l", "host": "www.a.test", "shape": "/p/*", "parameter": "r", "at": 0, "pages": 4}
    rules.put_learned("l", Learned(**fields, standing=Standing(standing)))
    assert sum("r=" in ruling(rules, f"{A}/p/{n}?r={n}").url for n in range(2000)) in kept
    assert ruling(rules, A + "/search?r=1").url == A + "/search?r=1"


def test_shapes():
    paths = ["/item/12?a=1", "/news/a-long-slug", "/shop/search", "/2024/05/index.php"]
    assert [shape_of(A + path) for path in paths] == ["/item/*", "/news/*", "/shop/search", "/*/*/index.php"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"site": "a.test"}, "does nothing"),
        ({"pattern": "(?<=a)b", "drop": True}, "not an RE2 pattern"),
        ({"path": "cart", "drop": True}, "must start with /"),
        ({"site": "https://a.test/x", "drop": True}, "without scheme"),
        ({"path": "/a", "delay": 1}, "whole host"),
        ({"drop": True, "allow": True}, "both"),
        ({"site": "", "drop": True}, "everywhere"),
        ({"drop": "false"}, "without quotes"),
        ({"dealy": 1}, "Did you mean delay"),
        ({"ttl": "soon"}, "7d"),
        ({"priority": 10**9}, "priority"),
        ({"strip": "a*b"}, "only at its end"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(fields, said):
    with pytest.raises(RuleError, match=f"^line 3: .*{re.escape(said)}"):
        read_rule(fields, "line 3")


CART = [{"host": "www.a.test", "path": path, "action": "drop"} for path in ("/cart", "/buy/")]
SITES = [{"site": site, "action": "drop"} for site in ("a.test", "b.test")]


@pytest.mark.parametrize(
    ("text", "encoding", "rules"),
    [
        ('{"www.a.test": ["/cart", "/buy/"]}', "utf-8", CART),
        ('{\r\n "www.a.test": ["/cart"],\r\n "www.a.test": ["/buy/"]\r\n}', "utf-16", CART),
        ("# blocked\r\na.test\r\n\r\n*.B.test  # why\r\n", "utf-8-sig", SITES),
        ("除外リスト\nドメイン,理由\na.test,遅い\nhttps://b.test/,重複\n", "cp932", SITES),
        ('reason;Domain\n"slow; very";a.test\ncopies;b.test\n', "utf-8", SITES),
        ("0.0.0.0 a.test\n0.0.0.0 b.test\n", "utf-8", SITES),
        ('["a.test", "b.test"]', "utf-8", SITES),
        ('{"site": "a.test", "action": "drop"}\n{"site": "b.test", "drop": true}\n', "utf-8", SITES),
        ('[[rule]]\nsite = "a.test"\ndrop = true\n[[rule]]\nsite = "b.test"\ndrop = true\n', "utf-8", SITES),
    ],
)
def test_files(tmp_path, text, encoding, rules):
    (tmp_path / "rules").write_bytes(text.encode(encoding))
    assert [rule.fields() for rule in read_rules(str(tmp_path / "rules"))] == rules


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a.test\nnot a domain\n", "line 2"),
        ('{"a.test": ["/a", "b"]}', "a.test, path 2"),
        ('{"a.test": [', "JSON"),
    ],
)
def test_a_file_with_a_bad_rule_gives_none(tmp_path, text, said):
    (tmp_path / "rules").write_text(text)
    with pytest.raises(RuleError, match=said):
        read_rules(str(tmp_path / "rules"))


def test_config_rules_reach_the_dry_run(tmp_path):
    crawl = Crawl(tmp_path)
    config = crawl.file(["[[rule]]", 'id = "carts"', 'path = "/cart"', "drop = true"], "crawl.toml")
    done = crawl.run("urls", crawl.file([A + "/cart/1", A + "/?gclid=1"]), "--config", config)
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["url"], first["dropped"]) == (None, "rule: the rule carts drops it")
    assert (second["url"], second["rules"]) == (A + "/", ["default-tracking"])
    config.write_text('[[rule]]\npause = true\n[[rule]]\npattern = "("\ndrop = true\n')
    with pytest.raises(RuleError, match=r"crawl\.toml, rule 2"):
        load_settings(config)
