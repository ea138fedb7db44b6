"""The credentials that came in submitted URLs. The frontier keeps them, and requests carry only their name."""

from base64 import b64encode
from urllib.parse import unquote_to_bytes

from msgspec.structs import replace

from ....schemas.admitted import Login
from ....schemas.messages import Request
from ....schemas.settings import DAY
from ....schemas.state.frontier import LoginRecord
from ....schemas.urls import credentials_of, login_name
from .state import State

_LIFE = 400 * DAY  # since it was last used: longer than a recrawl's interval, or the history to resend from


def keep_login(state: State, login: Login, now: float) -> None:
    state.put_login(login.name, LoginRecord(due=now + _LIFE, credentials=login.credentials))


def with_login_kept(state: State, request: Request, now: float) -> Request:
    """Moves credentials out of the URL of an older stored request, into a login record."""
    if not (credentials := credentials_of(request.url)):
        return request
    request = replace(request.without_credentials(), login=login_name(request.url, request.id))
    keep_login(state, Login(name=request.login, credentials=credentials), now)
    return request


def authorization(state: State, request: Request, now: float) -> dict[str, str]:
    """The header of Basic authentication (RFC 7617), if the request goes to the origin of its walk's login."""
    if not request.own_login or not (record := state.login(request.login)):
        return {}
    if record.due < now + _LIFE - DAY:
        state.put_login(request.login, replace(record, due=now + _LIFE))
    return {"Authorization": "Basic " + b64encode(unquote_to_bytes(record.credentials)).decode()}
