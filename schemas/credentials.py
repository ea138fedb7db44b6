"""Takes `user:password@` out of text, and secrets out of headers, so that they reach no result, log or page."""

import re
from functools import lru_cache

# As the WHATWG URL Standard reads it: the user information ends at the last `@` before the path.
_IN_URL = re.compile(r"^([\0- ]*https?:[/\\]*)[^/\\?#]*@", re.IGNORECASE)
# A password that was written with a bare `/`, `?` or `#` makes the URL invalid, and is a secret all the same.
_IN_TEXT = re.compile(
    r"""(:(?:\\?/){2})(?:[^\s/\\?#"<>]*@|[^\s/\\?#"<>:@\[]*:(?!\d*(?:[\s/\\?#"'<>,;]|$))[^@"\n]{0,200}@)"""
)
_WITHOUT_SCHEME = re.compile(r"""(?<![^\s"'])(?!(?:mailto|sips?|xmpp):)[\w.%+-]+:[^\s/"]+@(?=[\w\[])""")
# Where the field of a login, of headers, of cookies or of a script's call begins, in MessagePack or in JSON.
_SECRET_FIELD = re.compile(
    rb'\xabcredentials|\xa7cookies(?!\x90)|"cookies"\s*:(?!\s*\[\])|\xa4call[\x81-\x83]|"call"\s*:\s*\{'
    rb"|(?i:[\"']headers?[\"']\s*:|[\"']cookies?[\"']\s*:(?!\s*\[\]))"
)
# A part of the name is enough, so that X-CSRF-Token and an archive's X-Archive-Orig-Set-Cookie match too.
_SECRET_HEADER = re.compile(
    r"cookie|authorization|authentication-info|token|secret|session|password|api-?key|[cx]srf|jwt",
    re.IGNORECASE,
)


def without_credentials(url: str) -> str:
    """An http or https URL without its own credentials. A URL inside its query is left as it is."""
    return _IN_URL.sub(r"\1", url) if "@" in url else url


def hide_credentials(text: str) -> str:
    """A message or a line of input, without the credentials of any URL in it, valid or not."""
    return _WITHOUT_SCHEME.sub("", _IN_TEXT.sub(r"\1", without_credentials(text))) if "@" in text else text


def hide_credentials_in_bytes(data: bytes) -> bytes:
    return hide_credentials(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def showable_start(message: bytes, length: int | None = None) -> bytes:
    """A message without credentials, up to its first secret field and at most `length` bytes long.

    It is cut last, since a password that has lost its `@` would not be recognised.
    """
    shown = hide_credentials_in_bytes(message)
    secret = _SECRET_FIELD.search(shown)
    return (shown[: secret.start()] if secret else shown)[:length]


@lru_cache(maxsize=4096)
def _is_secret(name: str) -> bool:
    return _SECRET_HEADER.search(name) is not None


def without_secrets(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Leaves out the headers with which a reader could take over the crawler's session."""
    return [header for header in headers if not _is_secret(header[0])]
