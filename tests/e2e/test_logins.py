"""A crawl behind logins: who is sent what, what is stored, and what follows when a login expires."""

from tidecrawl.infra.simweb import Host, SimWeb, Status
from tidecrawl.infra.simweb.behaviours import Members
from tidecrawl.schemas.bodies import unpack
from tidecrawl.schemas.messages import Fetched
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.codecs import decode
from tidecrawl.streams.io.follow import Follower

CONFIG = '[[credential]]\nhost = "in.example"\nheaders = { Authorization = "Bearer ${TOKEN}" }'


def test_credentials_reach_their_host_and_nothing_else(crawl, monkeypatch):
    routes = {
        "/late": Members(needs="Bearer SECRET-new"),
        "/out": Members(leaks_to="out.example"),
        "/refused/*": Status(401),
        "/*": Members(),
    }
    config = ("--config", crawl.file([CONFIG], "crawl.toml"))
    with SimWeb([Host(name=f"{name}.example", routes=routes) for name in ("in", "out", "api")]) as web:
        crawl.settings["fetch.nameservers"] = web.nameserver
        assert "TOKEN" in crawl.run("crawl", *config, web.url(0, "/"), status=2).stderr

        monkeypatch.setenv("TOKEN", "SECRET-old")
        crawl.call("submit", web.url(0, "/"), web.url(0, "/late"), web.url(0, "/out"), web.url(2, "/plain"))
        crawl.call("submit", *(web.url(0, f"/refused/{n}") for n in range(15)))
        first = crawl.run("crawl", *config, web.url(2, "/"), "--depth", 1, "--header", "X-Key: SECRET-key")
        assert "16 login_expired" in first.stdout
        assert first.stderr.count("in.example refuses its login") == 1
        assert "--reason login_expired --resend" in first.stdout

        monkeypatch.setenv("TOKEN", "SECRET-new")
        crawl.call("failed", "--reason", "login_expired", "--resend")
        second = crawl.run("crawl", *config, web.url(2, "/later"))
        hits = web.log()

    assert {hit.host for hit in hits if "authorization" in hit.headers} == {"in.example"}
    keyed = {(hit.host, hit.path) for hit in hits if "x-key" in hit.headers and hit.path != "/robots.txt"}
    assert keyed == {("api.example", "/"), ("api.example", "/next")}
    assert "SECRET" not in repr([hit for hit in hits if hit.host == "out.example"])
    pages = crawl.rows("SELECT host, title, text FROM pages")
    assert {page["title"] for page in pages if page["host"] == "in.example"} == {"/", "/late"}
    assert all("sid=REDACTED" in page["text"] for page in pages if page["host"] == "in.example")

    stored = [(first.stdout + first.stderr + second.stdout + second.stderr).encode()]
    settings = crawl.loaded_settings()
    for topic in Topic.URLS, Topic.ADMITTED, Topic.FRONTIER_STATE, Topic.OUTCOMES, Topic.FETCHED:
        for partition in range(settings.kafka.partitions):
            with Follower(settings, topic, partition) as follower:
                values = [value for chunk in follower.catch_up() for _, _, value in chunk if value]
            stored += values
            if topic is Topic.FETCHED:
                stored += [unpack(decode(Fetched, value).body) for value in values]
    assert b"REDACTED" in b"".join(stored)
    assert b"SECRET" not in b"".join(stored)
