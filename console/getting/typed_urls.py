"""Checks a URL that a person or a program gives, and says whether it is exempt from the address guard."""

from ipaddress import ip_address
from typing import Literal, get_args

from ...schemas.credentials import hide_credentials
from ...schemas.errors import InputError, UrlError
from ...schemas.urls import host_of, normalise, try_normalise, with_scheme

Exempt = Literal["loopback", "any", "none"]
"""Which of the URLs that a program gives may have an address that is not public."""


def checked_url(text: object) -> str:
    """With its scheme, and with any credentials that it has. Raises InputError."""
    if not isinstance(text, str):
        raise InputError(f"a URL must be a string, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UrlError("invalid_url", f"{hide_credentials(text)!r} is not valid text") from None
    url = with_scheme(text)
    normalise(url)
    return url


def is_exempt(url: str, exempt: Exempt) -> bool:
    """`loopback` goes by how the host is written, since anyone can point a name of their own at 127.0.0.1."""
    if exempt not in get_args(Exempt):
        raise InputError(f"exempt must be 'loopback', 'any' or 'none', not {exempt!r}")
    if exempt == "none" or not (normal := try_normalise(url)):
        return False
    host = host_of(normal)
    if exempt == "any" or host.rpartition(".")[2] == "localhost":
        return True
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
