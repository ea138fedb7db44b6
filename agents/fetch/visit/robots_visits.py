"""Fetches robots.txt. A redirect is passed to the partition of the host that it leads to, and the answer back."""

import time
import uuid
from dataclasses import dataclass

from msgspec.structs import replace

from ....schemas.admitted import Admitted, RobotsAnswer
from ....schemas.messages import Purpose, Request, Result
from ....schemas.outcomes import moment, outcome_of
from ....schemas.state.frontier import RobotsRecord
from ....schemas.urls import domain_of, host_of, origin_of, target_of
from ....streams.admin.topics import Topic
from ....streams.io.outbox import Outbox, Parcel
from ..politeness import robots
from ..politeness.host_delays import HostDelays
from ..politeness.scheduler import Host
from ..queue.frontier import Frontier
from ..queue.logins import with_login_kept
from ..queue.state import State
from .requester import Exchange, Requester


@dataclass
class RobotsVisits:
    _frontier: Frontier
    _state: State
    _delays: HostDelays
    _requester: Requester
    _outbox: Outbox

    async def ask(self, host: Host, request: Request) -> Exchange | None:
        """Fetches the robots.txt that the request needs. Returns the exchange if the request shares its failure."""
        origin, frontier = origin_of(request.url), self._frontier
        robots_request = Request(
            id=uuid.uuid4().hex,
            url=f"{origin}/robots.txt",
            at=time.time(),
            purpose=Purpose.ROBOTS,
            reply=origin,
            login=with_login_kept(self._state, request, time.time()).own_login,
            credential=request.credential,
        )
        exchange = await self._requester.get(host, robots_request, on_behalf_of=request)
        parcel, with_login = self._outbox.parcel(), bool(request.identity)
        if onward := robots.redirected(robots_request, exchange.response):
            due = time.time() + robots.REDIRECT_PATIENCE
            self._state.put_robots(origin, RobotsRecord(due=due, awaited=True, with_login=with_login))
            send_to_owner(parcel, onward.url, Admitted(requests=[onward]))
        elif frontier.learn_robots(
            host, answer := robots.answer_of(origin, exchange.response, exchange.end), with_login=with_login
        ):
            return None
        elif robots.postpones(answer):
            trouble = robots.trouble_of(answer)
            self._delays.postpone(host, trouble, exchange.end)
            detail = f"{trouble}; the host is left alone until its rules can be read"
            at, key = moment(exchange.start), robots_request.id
            outcome = outcome_of(request, Result.WAITING, "robots_unavailable", detail, at=at, key=key)
            parcel.send(Topic.OUTCOMES, outcome.url, outcome)
        else:
            return exchange
        await parcel.delivered()
        return None

    async def follow_redirect(self, host: Host, request: Request) -> None:
        """Fetches where another origin's robots.txt redirects. It is done here, which keeps this host's delay."""
        own_origin = origin_of(request.url) if target_of(request.url) == "/robots.txt" else None
        known = self._state.robots(own_origin) if own_origin else None
        parcel, asker = self._outbox.parcel(), request.reply
        if known and not known.awaited and known.due > time.time() + robots.REDIRECT_PATIENCE:
            answer = RobotsAnswer(
                origin=asker, at=known.due - robots.LIFE, status=known.status, body=known.body
            )
            send_to_owner(parcel, asker, Admitted(robots=[answer]))
        else:
            exchange = await self._requester.get(host, request)
            if onward := robots.redirected(request, exchange.response):
                send_to_owner(parcel, onward.url, Admitted(requests=[onward]))
            else:
                answer = robots.answer_of(asker, exchange.response, exchange.end)
                if own_origin and not 300 <= answer.status < 400:
                    self._frontier.learn_robots(host, replace(answer, origin=own_origin))
                send_to_owner(parcel, asker, Admitted(robots=[answer]))
        await parcel.delivered()


def send_to_owner(parcel: Parcel, url: str, admitted: Admitted) -> None:
    parcel.send(Topic.ADMITTED, domain_of(host_of(url)), admitted)
