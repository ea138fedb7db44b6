import pytest

from tidecrawl.agents.content.directives import robots_directives
from tidecrawl.agents.fetch.politeness.robots_rules import RobotsRules

CHROME = (
    "Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/120.0 Mobile Safari/537.36"
)


@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ("ExampleBot/1.0 (compatible; OtherBot/2)", "ExampleBot"),
        ("Mozilla/5.0 (compatible; ExampleBot/1.0)", "ExampleBot"),
        ("Mozilla/5.0 (compatible; ExampleBot/0.1; https://www.example.com/bot.html)", "ExampleBot"),
        ("Mozilla/5.0 (compatible;archive_reader +http://example.com/otherbot/1)", "archive_reader"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Example-News/1.0)", "Example-News"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; Reader/1.0", "Reader"),
        ("Mozilla/4.0 (compatible; MSIE 9.0; Windows NT 6.1; Trident/5.0; ExampleBot/2)", "ExampleBot"),
        ("Mozilla/5.0 (ExampleCrawler; bot@example.com)", "ExampleCrawler"),
        (f"{CHROME} (compatible; ExampleBot/2.1; +http://example.com/)", "ExampleBot"),
        (f"{CHROME} (Reader/0.1; +http://example.com/)", "Reader"),
        (f"{CHROME} tidecrawl/0.1", "tidecrawl"),
        (CHROME, "Mozilla"),
    ],
)
def test_rules_for_the_crawlers_name_are_obeyed(agent, name):
    body = f"User-agent: {name}\nDisallow: /ours\n\nUser-agent: OtherBot\nDisallow: /theirs\n"
    rules = RobotsRules(body.encode(), agent)
    assert not rules.allows("http://a.test/ours") and rules.allows("http://a.test/theirs")
    headers = [("x-robots-tag", f"{name}: noindex, otherbot: noarchive")]
    assert robots_directives([(name, "nofollow")], headers, agent) == {"noindex", "nofollow"}
