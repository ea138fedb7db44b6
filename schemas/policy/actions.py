"""Tells a link that does something when it is requested, such as filling a cart or logging out, from a link to a page.

The default rule `default-actions` drops such links. A word alone proves nothing, since articles are named after these
actions too. So it must be a parameter's name, the value of a parameter that chooses a handler, or a path that is
shaped like a handler's.
"""

import re
from urllib.parse import unquote

from ..urls import route_as_path, target_of, without_route
from .parameters import parameters_of

# These patterns are matched in lower case, with hyphens and underscores taken out.
_LIST = r"(?:shopping)?(?:cart|basket|bag|kago|wish(?:list)?|favou?rites?|compare|watchlist|okiniiri)"
_EDIT = r"(?:add|remove|delete|del|clear|empty|update|change)"
_EDITS_LIST = (
    rf"{_EDIT}(?:item|product)?(?:to|from)?{_LIST}(?:item)?|{_LIST}(?:item)?{_EDIT}|(?:cart|basket|kago)in"
)
_LEAVES = (
    r"(?:customer|user|member|my)?(?:log|sign)(?:out|off)|unsub(?:scribe)?|optout"
    r"|(?:mailmag(?:azine)?|melmaga)(?:kaijo|cancel|stop)"
)
_ACTION = re.compile(f"{_EDITS_LIST}|{_LEAVES}|buynow")

_ACTING_NAME = re.compile(rf"{_ACTION.pattern}|removeitem|undoitem|orderagain|wpnonce")
_HANDLER_NAME = re.compile(
    r"a|act|action|do|mode|cmd|op|task|func|method|route|controller|mainpage|dispatch|wcajax|fa"
)
_ACTING_VALUE = re.compile(
    rf"(?:.*[/.])?(?:{_ACTION.pattern}|{_LIST}[/.]{_EDIT}|{_EDIT}product|yithwoocompare{_EDIT}product)"
)
_ACTING_PATH = re.compile(
    rf"/(?:{_ACTION.pattern}|{_LIST}/(?:index/)?{_EDIT}|productcompare/{_EDIT}|(?:cart|basket)/in)"
    r"(?P<ending>\.\w{2,6})?(?=/|;|$)"
)
_A_PRODUCT = re.compile(
    rf"/(?:{_EDIT}(?:shopping)?(?:bag|basket|kago)|(?:bag|basket){_EDIT})(?:\.html?)?"  # a clear bag
    rf"|/(?:products?|items?|goods)/(?:{_LEAVES})(?:\.html?)?"
)
_LANDING_PAGES = ("/buynow", "/optout")
_SHOPIFY_CART = re.compile(r"/cart/\d+:\d+")
_LIST_PAGE = re.compile(rf"/{_LIST}(?:\.\w{{2,6}})?/?$")
_ADDS = re.compile(rf"{_EDIT}(?:item|id)?")

_SCRIPTS = (".php", ".cgi", ".pl", ".asp", ".aspx", ".ashx", ".jsp", ".do", ".action", ".cfm")
_HANDLERS_FOLDER = re.compile(
    r"|[a-z]{2}|(?:en|ja|zh|de|fr|es|pt)[a-z]{2}|index\.php|(?:my|customer)?accounts?|users?|members?|customers?|mypage|my"
    r"|o?auth|sso|sessions?|login|admin|shop|store|ec|checkout|catalog|products?|items?|goods|cart|basket|forums?"
    r"|newsletters?|subscriber|subscriptions?|e?mail|mailmag(?:azine)?|melmaga|lists?"
)
_ARTICLES_FOLDER = re.compile(
    r"/(?:docs?|documentation|manual|reference|guides?|tutorials?|help|hc|faq|support|kb|wiki|blogs?|news|articles?"
    r"|posts?|entry|tags?|topics?|category|questions|glossary|search|blob|tree)/"
)
_ARGUMENT_NAME = re.compile(
    r"(?:product|item|goods|user|[sup])?id|\w*(?:token|key|nonce|hash)|product|item|sku|uenc|code|e?mail|[uet]"
)
_ARGUMENT = re.compile(rf"{_ARGUMENT_NAME.pattern}|\d+|.*@.*|(?:[^\d]*\d){{4}}[^.]*")
_MAYBE = re.compile(
    r"cart|basket|bag|kago|wish|favou?rite|compare|watchlist|okiniiri|out|off|unsub|mag|buy|nonce|again|add|remove|undo"
    r"|del|clear|empty|update|change"
)


def acts(url: str) -> bool:
    """Whether a request for this normalised URL would change something on its server."""
    if "#" in url:  # An app acts on a route such as #/logout when it is rendered.
        return acts(without_route(url)) or acts(route_as_path(url))
    target = target_of(url)
    if not _MAYBE.search(target.lower()):
        return False
    path = _plain(target.partition("?")[0])
    parameters = [(_plain(name), _plain(value)) for name, value in parameters_of(url)]
    return _query_acts(path, parameters) or _path_acts(path, parameters)


def _plain(text: str) -> str:
    return unquote(text).lower().replace("-", "").replace("_", "")


def _query_acts(path: str, parameters: list[tuple[str, str]]) -> bool:
    handlers = [value for name, value in parameters if _HANDLER_NAME.fullmatch(name)]
    names = [name for name, value in parameters if value not in ("0", "false")]
    if any(map(_ACTING_NAME.fullmatch, names)) or any(map(_ACTING_VALUE.fullmatch, handlers)):
        return True
    # As in /cart?add=1 and index.php?controller=cart&action=add.
    is_list = bool(_LIST_PAGE.search(path)) or any(_LIST_PAGE.search(f"/{value}") for value in handlers)
    return is_list and any(map(_ADDS.fullmatch, [*names, *handlers]))


def _path_acts(path: str, parameters: list[tuple[str, str]]) -> bool:
    if _SHOPIFY_CART.search(path):
        return True
    if not (action := _ACTING_PATH.search(path)):
        return False
    folder, following = path[: action.start()], path[action.end() :].strip("/").partition("/")[0]
    last_folder = folder.rpartition("/")[2]
    if _ARTICLES_FOLDER.search(folder + "/"):
        return False
    if _A_PRODUCT.fullmatch(action[0]) or _A_PRODUCT.fullmatch(f"/{last_folder}{action[0]}"):
        return False
    if following and not following.startswith(";"):
        return bool(_ARGUMENT.fullmatch(following))
    return (
        action["ending"] in _SCRIPTS
        or (bool(_HANDLERS_FOLDER.fullmatch(last_folder)) and not action[0].startswith(_LANDING_PAGES))
        or any(_ARGUMENT_NAME.fullmatch(name) for name, _ in parameters)
    )
