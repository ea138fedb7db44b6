"""Makes one request to a host, and sets the host's next allowed time."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from ....infra.http import Fetcher, cookie_header
from ....infra.http.response import Failure, Response
from ....schemas.errors import SettingError
from ....schemas.messages import Call, Purpose, Request
from ....schemas.policy.exemptions import Exemptions
from ....schemas.settings import Settings
from ..addresses.turns import AddressTurns
from ..credentials.keyring import Keyring
from ..politeness.host_delays import HostDelays
from ..politeness.robots_rules import MAX_ROBOTS_BYTES
from ..politeness.scheduler import Host
from ..queue.logins import authorization
from ..queue.state import State
from .disposition import size_limit
from .write_batching import Route, WriteBatcher


class Exchange(NamedTuple):
    response: Response
    start: float
    end: float
    retry_after: float
    route: Route
    login_demand: str = ""  # how the server asked for a login, although the request had one


@dataclass
class Requester:
    _settings: Settings
    _state: State
    _delays: HostDelays
    _exemptions: Exemptions
    _fetcher: Fetcher
    _turns: AddressTurns
    _batcher: WriteBatcher
    _still_ours: Callable[[], Awaitable[None]]

    def __post_init__(self) -> None:
        self._keyring = Keyring(self._settings)

    async def get(
        self,
        host: Host,
        request: Request,
        headers: dict[str, str] | None = None,
        *,
        on_behalf_of: Request | None = None,
    ) -> Exchange:
        """A request for robots.txt has the exemption of the request that it is made `on_behalf_of`."""
        try:
            session = self._keyring.session(request, authorization(self._state, request, time.time()))
        except SettingError as lack:  # Without its credentials, it would be given another page.
            refusal, now = Response(failure=Failure.BAD_REQUEST, detail=str(lack)), time.time()
            return Exchange(refusal, now, now, 0.0, await self._batcher.join())
        headers = dict(headers or {})
        if session:
            headers |= session.headers(request)
        elif request.cookies and (cookie := cookie_header(request.cookies, request.url)):
            headers["cookie"] = cookie
        if request.call:
            headers = _with_scripts_headers(headers, request.call)
        for_robots = request.purpose is Purpose.ROBOTS
        start = time.time()
        response = await self._fetcher.get(
            request.url,
            headers=headers,
            post=request.call.body if request.call and request.call.method == "POST" else None,
            max_bytes=MAX_ROBOTS_BYTES if for_robots else size_limit(request, self._settings.fetch.max_bytes),
            truncate=for_robots,
            resolved=self._turns.resolved(host),
            timeout=(host.slow and self._settings.lanes.slow_timeout) or None,
            exempt=self._exemptions.covers(on_behalf_of or request),
        )
        end = time.time()
        self._turns.answered(host, response, start, end)
        if session:
            response, demand = session.receive(request, response)
        else:
            demand = self._keyring.demand_elsewhere(request, response)
        retry_after = 0.0
        if response.failure is not Failure.ADDRESS_REFUSED:  # A refused address reached no server.
            error = response.failure is not None or response.status >= 400
            retry_after = self._delays.after_response(host, response, end - start, end, error=error)
        route = await self._batcher.join()
        await self._still_ours()
        return Exchange(response, start, end, retry_after, route, demand)


def _with_scripts_headers(own: dict[str, str], call: Call) -> dict[str, str]:
    """tidecrawl's own headers, such as the operator's credentials, come before a script's. Cookies are joined."""
    headers = {"accept": "*/*"} | call.headers | {name.lower(): value for name, value in own.items()}
    if (cookie := call.headers.get("cookie")) and headers["cookie"] != cookie:
        headers["cookie"] += f"; {cookie}"
    return headers
