"""Tells when a server has answered a page's request with a demand to log in."""

import logging
import re
from collections.abc import Sequence
from functools import lru_cache

from ....infra.http.response import Response
from ....schemas.policy.credential_scopes import Credential
from ....schemas.urls import host_of, target_of, try_normalise
from ...content.encodings import decode
from ..politeness.challenges import is_challenge
from ..politeness.short_pages import short_page
from ..visit.redirects import redirect_target, script_target

LOGIN_EXPIRED = "login_expired"

_LOGIN_PATH = re.compile(
    r"/(?:(?:wp-|service|user_?|member_?)?log[-_]?[io]n|sign[-_]?in|sso|sessions?/new|oauth2?/(?:\w+/)?authorize)"
    r"(?:\.\w+)?/?(?:;|$)",
    re.IGNORECASE,
)
# A sign-on service can have any address, so SAML, OAuth and Cloudflare Access are known by what they are asked.
_SIGN_ON = re.compile(r"[?&]SAMLRequest=|\?(?=.*\bclient_id=).*\bresponse_type=|^/cdn-cgi/access/login/")
_LOGIN_HOST = re.compile(r"(?:login|signin|sso)\.[^.]+\.")
_PASSWORD_FIELD = re.compile(rb"<input\b[^<>]{0,1000}?\btype\s*=\s*[\"']?password", re.IGNORECASE)
_LOGOUT = re.compile(rb"(?:href|action)\s*=[^<>]{0,200}?(?:log|sign)[-_]?(?:out|off)", re.IGNORECASE)
_HEADING = re.compile(
    r"<(?:title|h1)\b[^<>]{0,500}>(?:\s*<[^/<>][^<>]{0,500}>){0,3}([^<]{0,200})", re.IGNORECASE
)
_LOGIN_WORDS = re.compile(
    r"\b(?:log|sign)[- ]?[io]n\b|anmeld|connexion|iniciar sesi|ログイン|サインイン|登录|登入|로그인|вход",
    re.IGNORECASE,
)
_MOST_TEXT = 200  # characters on a page that is a form and no more

log = logging.getLogger(__name__)


@lru_cache(maxsize=1024)
def warn_of_expiry(host: str) -> None:
    """Once for each host, since a crawl that never ends prints no summary."""
    log.warning("%s refuses its login (login_expired): renew its [[credential]] or --header", host)


def login_demand(
    url: str, response: Response, chain: Sequence[str] = (), credentials: Sequence[Credential] = ()
) -> str:
    """How the response asks for a login, in words. Empty if it does not. `chain` redirected to `url`."""
    if response.status in (401, 403):
        return "" if is_challenge(response) else f"the server answered {response.status}"
    if response.failure or _is_login_url(chain[0] if chain else url):
        return ""  # The login page itself was asked for.
    if target := try_normalise(redirect_target(url, response) or script_target(url, response) or ""):
        if _SIGN_ON.search(target_of(target)) and any(each.covers(target) for each in credentials):
            return ""  # A sign-on service that knows the operator sends the request straight back.
        return sent_to_login([*chain, url], target)
    form = "the server sent a login form in place of the page" if is_login_form(response) else ""
    return sent_to_login(chain, url) or form


def sent_to_login(chain: Sequence[str], url: str) -> str:
    """The same for a redirect. The address alone decides, since a script may draw the login page's form."""
    is_sent = chain and _is_login_url(url) and not _is_login_url(chain[0])
    return f"it redirects to the login page {url.partition('?')[0]}" if is_sent else ""


def is_login_form(response: Response) -> bool:
    """A form to change a password has more such fields, and an article with a login box has a subject of its own."""
    kind, body = response.header("content-type").lower(), response.body
    if response.status != 200 or (kind and "html" not in kind):
        return False
    if len(_PASSWORD_FIELD.findall(body)) != 1 or _LOGOUT.search(body):
        return False
    if (short := short_page(response)) and len(short.text) <= _MOST_TEXT:
        return True
    return any(_LOGIN_WORDS.search(heading) for heading in _HEADING.findall(decode(body, kind)[0]))


def _is_login_url(url: str) -> bool:
    target = target_of(url)
    path = target.partition("?")[0]
    return bool(_LOGIN_PATH.search(path) or _SIGN_ON.search(target) or _LOGIN_HOST.match(host_of(url)))
