"""Which requests get a credential, what is sent, and what is kept of the answer."""

import logging
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

from tidecrawl.agents.admission import submissions
from tidecrawl.agents.admission.admit import read_message
from tidecrawl.agents.fetch.credentials.command_headers import CommandHeaders
from tidecrawl.agents.fetch.credentials.expiry import login_demand, warn_of_expiry
from tidecrawl.agents.fetch.credentials.keyring import Keyring
from tidecrawl.agents.fetch.credentials.secrets import secrets_of
from tidecrawl.agents.fetch.politeness import robots
from tidecrawl.agents.fetch.politeness.breaker_actions import BreakerActions
from tidecrawl.agents.fetch.politeness.interstitials import Attempt
from tidecrawl.agents.fetch.politeness.scheduler import Host
from tidecrawl.agents.fetch.queue import dedup
from tidecrawl.agents.fetch.visit.disposition import Disposition
from tidecrawl.console.inputs import read_submissions
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas.config import load_settings
from tidecrawl.schemas.credentials import showable_start
from tidecrawl.schemas.errors import SettingError
from tidecrawl.schemas.messages import Purpose, Request, Result
from tidecrawl.schemas.policy.credential_scopes import as_queued, with_credential
from tidecrawl.schemas.state.frontier import RobotsRecord, Step, UrlRecord

HOME = "https://a.example.com/"
HOST = 'host = "a.example.com"\n'
KEY = 'headers = { X-Key = "${KEY}" }\n'
SECRET = "s3cr3t/+&value"
FORM = "<form><input name=user><input name=p type='password'></form>"
PROSE = "<p>" + "The tide comes in twice a day. " * 20


@pytest.fixture
def configured(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)

    def load(table):
        (tmp_path / "crawl.toml").write_text(f"[[credential]]\n{table}")
        return load_settings(tmp_path / "crawl.toml", assignments=[f"data={tmp_path}"])

    return load


def asking(settings, url=HOME, **fields):
    return with_credential(settings.credential, Request(id="1", url=url, at=0, **fields))


def sent(settings, url=HOME):
    request = asking(settings, url)
    return Keyring(settings).session(request, {}).headers(request)


def received(settings, **response):
    request = asking(settings)
    return Keyring(settings).session(request, {}).receive(request, Response(**{"status": 200} | response))[0]


@pytest.mark.parametrize(
    ("scope", "url", "fields", "is_sent"),
    [
        (HOST, HOME, {}, True),
        (HOST, "http://a.example.com:8000/", {}, True),
        (HOST, "https://b.example.com/", {"chain": [HOME]}, False),
        (HOST, "https://x.a.example.com/", {}, False),
        (HOST, "http://a.example.com/", {"chain": [HOME]}, False),
        (HOST, "http://a.example.com/", {"parent": "https://other.example/"}, False),
        (HOST, HOME, {"chain": ["http://a.example.com/"]}, True),
        (HOST, "https://a.example.com:8443/", {"seed": HOME}, False),
        ('host = "A.example.com:8443"\n', "https://a.example.com:8443/", {}, True),
        ('host = "a.example.com:8443"\n', HOME, {}, False),
        ('host = "https://a.example.com/"\n', "http://a.example.com/", {}, False),
        ('host = "http://a.example.com"\n', "http://a.example.com/", {"chain": [HOME]}, True),
        ('host = "[::1]"\n', "http://[::1]:81/", {}, True),
        ('site = "example.com"\n', HOME, {}, True),
        ('site = "example.com"\n', "https://notexample.com/", {}, False),
        ('site = "co.uk"\n', "https://shop.co.uk/", {}, False),
        (HOST, HOME, {"purpose": Purpose.ASSET, "parent": HOME}, True),
        (HOST, HOME, {"purpose": Purpose.ASSET, "parent": "https://b.example.com/"}, False),
        (HOST, HOME, {"purpose": Purpose.IMAGE, "parent": HOME, "chain": ["https://other.example/"]}, False),
        (HOST, HOME, {"purpose": Purpose.ROBOTS, "chain": ["https://other.example/robots.txt"]}, False),
    ],
)
def test_where_a_credential_goes(configured, scope, url, fields, is_sent):
    assert bool(asking(configured(scope + KEY), url, **fields).identity) == is_sent


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (KEY, "either `host` or `site`"),
        (HOST, "give `headers`"),
        ('host = "a.example.com/private"\n' + KEY, "no path"),
        (HOST + 'header = "hunter22"', "unknown field `header`"),
        (HOST + 'headers = { A = "${UNSET_HERE}" }', "environment variable UNSET_HERE"),
        (HOST + 'headers = { A = "hunter22\\nB: c" }', "one line"),
        (HOST + 'headers = { Host = "hunter22" }', "sets the header Host itself"),
        (HOST + 'cookies = "hunter22"', "name=value"),
        (HOST + 'cookies_file = "crawl.toml" # hunter22', "line 1: not the seven"),
        (HOST + 'cookies_file = "absent.txt"', "cannot read"),
    ],
)
def test_a_mistake_is_named_without_its_value(configured, table, message):
    with pytest.raises(SettingError, match=message) as raised:
        secrets_of(configured(table).credential[0])
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_saved_cookie_keeps_its_own_limits(configured, tmp_path, encoding, ending):
    lines = [
        "#HttpOnly_.example.com TRUE / TRUE 0 secure 1",
        "a.example.com FALSE /in FALSE 4000000000.5 inner 2",
        "a.example.com FALSE / FALSE 1000 expired 3",
        "example.com FALSE / FALSE 0 parent 4",
        ".other.example TRUE / FALSE 0 other 5",
        "a.example.com FALSE / FALSE  empty ",
    ]
    (tmp_path / "c.txt").write_bytes(ending.join(lines).replace(" ", "\t").encode(encoding))
    settings = configured(HOST + 'cookies_file = "c.txt"')
    assert sent(settings, HOME + "in/x") == {"cookie": "inner=2; secure=1; empty="}
    assert sent(settings, "http://a.example.com/index") == {"cookie": "empty="}


def test_a_session_outlasts_the_worker_but_not_a_renewal(configured, tmp_path):
    settings = configured(HOST + 'cookies = { sid = "first", lang = "en" }')
    assert received(settings, headers=[("set-cookie", "sid=second; Domain=example.com")]).headers == []
    received(settings, status=401, headers=[("set-cookie", "sid=anonymous")])
    assert sent(settings) == {"cookie": "sid=second; lang=en"}
    assert [file.stat().st_mode & 0o777 for file in (tmp_path / "credentials").iterdir()] == [0o600]
    assert sent(configured(HOST + 'cookies = "sid=renewed"')) == {"cookie": "sid=renewed"}


def test_echoes_are_redacted_and_ordinary_words_are_not(configured):
    table = (
        'username = "me"\npassword = "hunter22"\nheaders = { X-Key = "${KEY}", Accept-Language = "en-GB,en" }'
    )
    cookies = [("set-cookie", "PHPSESSID=abc123def"), ("set-cookie", "last=blue-widget-2024-large")]
    secret = [SECRET, "s3cr3t/+&amp;value", "s3cr3t\\/+&value", "bWU6aHVudGVyMjI=", "hunter22", "abc123def"]
    response = received(
        configured(HOST + table),
        headers=[*cookies, ("location", "/?k=s3cr3t%2F%2B%26value")],
        body=" ".join([*secret, "en-GB,en blue-widget-2024-large"]).encode(),
    )
    assert response.body == b"REDACTED " * len(secret) + b"en-GB,en blue-widget-2024-large"
    assert response.headers == [("location", "/?k=REDACTED")]


@pytest.mark.parametrize(
    ("path", "status", "location", "body", "has_expired"),
    [
        ("a", 401, "", "", True),
        ("a", 403, "", "", True),
        ("a", 404, "", FORM, False),
        ("a", 302, "/users/sign_in?next=/a", "", True),
        ("a", 302, "https://sso.example.com/x", "", True),
        ("a", 302, "https://id.example/realms/r/auth?response_type=code&client_id=a", "", True),
        ("a", 302, "https://id.example/adfs/ls/?SAMLRequest=x", "", True),
        ("a", 302, "https://team.example/cdn-cgi/access/login/a.example.com", "", True),
        ("a", 302, "/invoices?client_id=7", "", False),
        ("a", 200, "", "<script>location.href='https://id.example/login'</script>", True),
        ("a", 301, "/docs/login-guide", "", False),
        ("a", 200, "", FORM, True),
        ("a", 200, "", f"<title>ログイン</title>{FORM}{PROSE}", True),
        ("a", 200, "", f"<title>Tides</title>{FORM}{PROSE}", False),
        ("a", 200, "", f"<a href=/logout>Leave</a>{FORM}", False),
        ("a", 200, "", FORM * 2, False),
        ("login", 200, "", FORM, False),
    ],
)
def test_what_counts_as_an_expired_login(path, status, location, body, has_expired):
    response = Response(status=status, headers=[("location", location)], body=body.encode())
    assert bool(login_demand(HOME + path, response)) == has_expired


@pytest.mark.parametrize("url", [HOME + "login", "https://id.example/login"])
def test_a_login_page_that_a_script_draws_counts_only_in_place_of_another_page(configured, url):
    settings, shell = configured(HOST + KEY), Response(status=200, body=b"<div id=root></div>")
    for first, has_expired in (HOME, True), (HOME + "signin", False):
        keyring, request = Keyring(settings), asking(settings, url, chain=[first])
        session = keyring.session(request, {})
        demand = session.receive(request, shell)[1] if session else keyring.demand_elsewhere(request, shell)
        assert bool(demand) == has_expired


def test_a_sign_on_service_that_has_credentials_is_asked(configured):
    credentials = configured('site = "example.com"\n' + KEY).credential
    sign_on = "https://id.example.com/auth?client_id=a&response_type=code"
    assert not login_demand(HOME, Response(status=302, headers=[("location", sign_on)]), [], credentials)
    assert not login_demand(sign_on, Response(status=302, headers=[("location", HOME)]), [HOME], credentials)
    assert login_demand(sign_on, Response(status=200), [HOME], credentials)


def test_a_refused_call_of_a_script_is_warned_of(configured, caplog):
    warn_of_expiry.cache_clear()
    settings = configured(HOST + KEY)
    request = asking(settings, purpose=Purpose.ASSET, parent=HOME)
    Keyring(settings).session(request, {}).receive(request, Response(status=401))
    assert "a.example.com refuses its login" in caplog.text


def test_the_hosts_name_and_a_version_header_are_not_redacted(configured):
    table = 'username = "me"\npassword = "example"\nheaders = { X-Api-Version = "2022-11-28" }'
    body = f'<a href="{HOME}news/2022-11-28">'.encode()
    assert received(configured(HOST + table), body=body).body == body


def test_robots_txt_that_was_refused_to_a_stranger_is_read_again_with_credentials(configured):
    settings, refused = configured(HOST + KEY), RobotsRecord(due=100, status=401)

    def is_read_again(record, url=HOME):
        return robots.is_out_of_date(record, Request(id="1", url=url, at=0), settings, 1)

    assert is_read_again(refused)
    assert not is_read_again(refused, "https://other.example/")
    assert not is_read_again(replace(refused, with_login=True))
    assert not is_read_again(replace(refused, status=404))


@pytest.mark.parametrize(("status", "is_kept"), [(401, False), (404, True)])
def test_robots_txt_that_was_refused_to_an_expired_login_is_forgotten(configured, status, is_kept):
    settings = configured(HOST + KEY)
    known = {HOME.rstrip("/"): RobotsRecord(due=100, status=status, with_login=True)}
    state = SimpleNamespace(robots=known.get, put_robots=known.__setitem__)
    record = UrlRecord(request=asking(settings), step=Step.QUEUED, order=0)
    attempt = Attempt(Host("a.example.com"), b"", record, Response(status=401), 1)
    BreakerActions(settings.breaker, state, None).note(attempt, Disposition(Result.FAILED, "login_expired"))
    assert all(known.values()) == is_kept


def test_a_login_form_on_another_host_counts_after_a_redirect(configured):
    settings, form = configured(HOST + KEY), Response(status=200, body=FORM.encode())
    for first, has_expired in (HOME, True), ("https://other.example/", False):
        request = asking(settings, "https://id.example/", chain=[first])
        assert bool(Keyring(settings).demand_elsewhere(request, form)) == has_expired


def test_a_strangers_page_gets_nothing_that_was_fetched_with_credentials(configured):
    settings = configured(HOST + KEY)
    for purpose in Purpose.ASSET, Purpose.IMAGE:
        own, strange = (asking(settings, purpose=purpose, parent=p) for p in (HOME, "https://b.example.com/"))
        assert dedup.key_of(own) != dedup.key_of(strange)
    page = asking(settings)
    record = UrlRecord(request=page, step=Step.DONE, order=0, seen_at=1, answered_login=page.identity)
    assert dedup.is_seen(record, page, 2, 100)
    assert not dedup.is_seen(record, strange, 2, 100)
    assert not dedup.is_seen(replace(record, answered_login=""), page, 2, 100)


def test_a_queued_url_is_not_fetched_without_its_credential(configured):
    queued = asking(configured(HOST + KEY))
    assert (
        as_queued(configured('site = "example.com"\n' + KEY).credential, queued).identity
        == "site example.com"
    )
    with pytest.raises(SettingError, match="give --config"):
        Keyring(load_settings()).session(as_queued((), queued), {})


def test_a_ticket_is_good_for_its_own_origin_alone(configured):
    settings, headers = configured('host = "unused.example"\n' + KEY), CommandHeaders.parse(["X-Key: ${KEY}"])
    headers.save(settings)

    def session(url):
        [request] = read_message(msgspec.json.encode({"url": url, "ticket": headers.ticket(HOME)}), "0-0", 0)
        return Keyring(settings).session(request, {})

    assert session(HOME + "a").secrets.headers == {"x-key": SECRET}
    with pytest.raises(SettingError, match="--header"):
        session("https://other.example/")


def test_a_messages_headers_are_warned_of_once_and_go_nowhere(caplog, tmp_path):
    submissions._warn_of_secret_fields.cache_clear()
    line = msgspec.json.encode({"url": HOME, "headers": {"A": "hunter22"}, "cookies": "a=hunter22"})
    (tmp_path / "urls.jsonl").write_bytes(line)
    with caplog.at_level(logging.WARNING):
        read = list(read_message(line + b"\n" + line, "0-0", 0))
        read += [entry.submission for entry in read_submissions(str(tmp_path / "urls.jsonl"))]
    assert [each.url for each in read] == [HOME] * 3
    assert "hunter22" not in repr(read) + caplog.text + repr(showable_start(line))
    assert caplog.text.count("[[credential]]") == 1
