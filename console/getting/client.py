"""Takes one URL to its last response, by the steps of the gate and the fetch stage, with one try at each."""

import time
from base64 import b64encode
from typing import Self
from urllib.parse import unquote_to_bytes

from msgspec.structs import replace

from ...agents.admission.admit import admit
from ...agents.admission.screen import ruled_out, screen
from ...agents.fetch.credentials.expiry import LOGIN_EXPIRED
from ...agents.fetch.credentials.keyring import Keyring
from ...agents.fetch.credentials.secrets import secrets_of
from ...agents.fetch.politeness import pacing, robots
from ...agents.fetch.politeness.robots_rules import MAX_ROBOTS_BYTES
from ...agents.fetch.visit.disposition import judge
from ...infra.http import Fetcher, cookie_header
from ...infra.http.addresses import server_of
from ...infra.http.response import Failure, Response
from ...infra.rule_copy import load_copy
from ...schemas.messages import Outcome, Purpose, Request, Result, Submission
from ...schemas.policy.credential_scopes import with_credential
from ...schemas.policy.exemptions import AllowedHost, Exemptions
from ...schemas.settings import DAY, Settings
from ...schemas.state.frontier import RobotsRecord
from ...schemas.urls import credentials_of, domain_of, host_of, normalise, origin_of, site_of
from .hosts import Host, Hosts, Refused, RobotsTrouble
from .page import Page, PageError


class Client:
    """Make it inside the running loop. Raises SettingError for a setting that cannot be used."""

    def __init__(self, settings: Settings, hosts: Hosts) -> None:
        for credential in settings.credential:
            secrets_of(credential)  # This raises on a variable that is not set, or a wrong cookie file.
        self.settings, self.hosts = settings, hosts
        self.book = load_copy(settings)
        self.robots_rules = robots.RulesCache(settings.fetch.user_agent)
        self.keyring = Keyring(replace(settings, data=str(hosts.session_folder)))
        self.fetcher = Fetcher(settings.fetch)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.fetcher.aclose()

    async def fetch(self, url: str, *, exempt: bool) -> tuple[Request, Response]:
        """The last request of the URL's redirects, and its good response. Raises PageError.

        With `exempt`, the URL's own host and port may have an address that is not public.
        """
        return await _Chain(self, url, exempt).follow()


class _Chain:
    """One URL's requests: its redirects, and the robots.txt of each."""

    def __init__(self, client: Client, url: str, exempt: bool) -> None:
        self._client, self._settings, self._url = client, client.settings, url
        self._logins: dict[str, dict[str, str]] = {}
        self._exemptions = Exemptions()
        if exempt:
            seed = normalise(url)
            self._exemptions.put(seed, AllowedHost(host=host_of(seed), seed=seed))

    async def follow(self) -> tuple[Request, Response]:
        submission: Submission | None = Submission(url=self._url)
        while submission:
            request, response = self._admit(submission), Response()
            try:
                self._check_limits(request)
                await self._check_robots(request)
                response, login_demand = await self._ask(request, self._exemptions.covers(request))
                if login_demand:
                    raise Refused(LOGIN_EXPIRED, f"{login_demand}: renew the credentials")
                disposition = judge(request, response, 1, self._settings.fetch)
                if disposition.result not in (Result.FETCHED, Result.REDIRECTED):
                    raise Refused(disposition.reason, disposition.cause or disposition.detail)
            except Refused as refusal:
                raise _no_page(request, refusal, response.status) from None
            submission = disposition.onward
        return request, response

    def _admit(self, submission: Submission) -> Request:
        decision = admit(submission, "get", time.time())
        if isinstance(decision, Outcome):
            raise _no_page(decision, decision)
        if credentials := credentials_of(submission.url):
            basic = b64encode(unquote_to_bytes(credentials)).decode()
            self._logins[decision.login] = {"Authorization": f"Basic {basic}"}
        request, removed_by = screen(decision, self._client.book)
        if removed_by:
            raise _no_page(request, ruled_out(request, removed_by))
        return with_credential(self._settings.credential, request)

    def _check_limits(self, request: Request) -> None:
        ruling = self._client.book.ruling(request)
        if ruling.pause:
            raise Refused("paused", f"the rule {ruling.pause.id} pauses it")
        if cap := ruling.budget:
            spent, account = (
                self._client.hosts.spent,
                (cap.id, site_of(host_of(request.url)), int(time.time() // DAY)),
            )
            if spent[account] >= (cap.pages_a_day or 0):
                raise Refused("daily_cap", f"the rule {cap.id} allows {cap.pages_a_day:,} pages a day")
            spent[account] += 1

    async def _check_robots(self, request: Request) -> None:
        origin, host = origin_of(request.url), self._client.hosts.named(host_of(request.url))
        fetch = self._settings.fetch
        # A caller to whom the address guard would refuse this server must not be told its rules.
        key = origin, self._exemptions.covers(request), fetch.allow_networks, fetch.user_agent, fetch.proxy
        async with host.robots_turn:
            record = host.robots.get(key)
            if record is None or robots.is_out_of_date(record, request, self._settings, time.time()):
                record = host.robots[key] = await self._read_robots(host, origin, request)
        rules = self._client.robots_rules.rules(record)
        host.crawl_delays[origin] = min(rules.crawl_delay, pacing.LONGEST_WAIT)
        if not rules.allows(request.url):
            raise Refused("robots", f"{origin}/robots.txt disallows it")

    async def _read_robots(self, host: Host, origin: str, asker: Request) -> RobotsRecord:
        earlier = host.robots_trouble.get(origin)
        if earlier and earlier.until > time.time():
            raise Refused("robots_unavailable", earlier.detail)
        request = Request(
            id="robots",
            url=f"{origin}/robots.txt",
            at=time.time(),
            purpose=Purpose.ROBOTS,
            reply=origin,
            login=asker.own_login,
            credential=asker.credential,
        )
        exempt = self._exemptions.covers(asker)
        response, _ = await self._ask(request, exempt)
        while onward := robots.redirected(request, response):
            request = with_credential(self._settings.credential, onward)
            response, _ = await self._ask(request, exempt and self._exemptions.covers(request))
        answer = robots.answer_of(origin, response, time.time())
        if record := robots.record_of(answer):
            host.robots_trouble.pop(origin, None)
            return replace(record, with_login=bool(asker.identity))
        if not robots.postpones(answer):
            raise Refused(answer.error, robots.trouble_of(answer) if request.chain else answer.detail)
        detail = f"{robots.trouble_of(answer)}; the host is left alone until its rules can be read"
        times = earlier.times + 1 if earlier else 1
        until = time.time() + pacing.backoff(self._settings.fetch.retry_delay, times, factor=3)
        host.robots_trouble[origin] = RobotsTrouble(detail, times, until)
        raise Refused("robots_unavailable", detail)

    async def _ask(self, request: Request, exempt: bool) -> tuple[Response, str]:
        """The response, and how it demands a login although the request had one."""
        keyring = self._client.keyring
        session = keyring.session(request, self._logins.get(request.own_login, {}))
        headers = session.headers(request) if session else {}
        if not session and (cookie := cookie_header(request.cookies, request.url)):
            headers["cookie"] = cookie
        response = await self._send_in_turn(request, headers, exempt)
        if session:
            return session.receive(request, response)
        return response, keyring.demand_elsewhere(request, response)

    async def _send_in_turn(self, request: Request, headers: dict[str, str], exempt: bool) -> Response:
        client, name, politeness = self._client, host_of(request.url), self._settings.politeness
        if paused := client.book.for_host(name, "pause"):
            raise Refused("paused", f"the rule {paused.id} pauses {name}")
        rule, ruled_delay = client.book.for_host(name, "delay"), 0.0
        if rule and rule.delay is not None:
            politeness, ruled_delay = replace(politeness, delay=min(politeness.delay, rule.delay)), rule.delay
        host, for_robots = client.hosts.named(name), request.purpose is Purpose.ROBOTS
        async with host.turn:
            await host.wait(politeness, ruled_delay)
            resolved = await client.fetcher.resolve(name)
            address = server_of(min(resolved.addresses)) if resolved.addresses else name
            async with (
                client.hosts.slots("domain", domain_of(name), politeness.domain_concurrency),
                client.hosts.slots("address", address, politeness.address_concurrency),
            ):
                start, response = time.time(), Response()
                try:
                    response = await client.fetcher.get(
                        request.url,
                        headers=headers,
                        max_bytes=MAX_ROBOTS_BYTES if for_robots else None,
                        truncate=for_robots,
                        exempt=exempt,
                        resolved=resolved,
                    )
                finally:  # A request that is interrupted has reached the server too.
                    if response.failure is not Failure.ADDRESS_REFUSED:
                        host.answered(response, start, politeness)
        return response


def _no_page(request: Request | Outcome, why: Refused | Outcome, status: int = 0) -> PageError:
    return PageError(
        Page(
            url=request.url,
            submitted_url=request.submitted_url,
            status=status,
            reason=why.reason,
            error=why.detail,
        )
    )
