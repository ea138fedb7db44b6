"""Checks a URL that a person or a program gives."""

from ...schemas.credentials import hide_credentials
from ...schemas.errors import InputError, UrlError
from ...schemas.urls import normalise, with_scheme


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
