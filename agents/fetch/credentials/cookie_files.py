"""Reads a cookies.txt in the Netscape format, as curl, wget and browsers' extensions save it.

`http.cookiejar` refuses a file without the title line, takes curl's expiry of 0 for the past, and quotes a bad line,
secret included, in its error.
"""

import re
from pathlib import Path

from ....schemas.errors import SettingError
from ....schemas.messages import Cookie
from ....schemas.policy.credential_scopes import Credential
from ....schemas.urls import typed_host

_LINE = re.compile(
    r"(?P<domain>\S+)\s+(?P<subdomains>true|false)\s+(?P<path>/\S*)\s+(?P<secure>true|false)"
    r"(?:\t| +)(?P<expires>-?\d+(?:\.\d+)?|)(?:\t| +)(?P<name>[^\t]*?)(?:(?:\t| +)(?P<value>[^\t]*))?",
    re.IGNORECASE,
)


def read_cookie_file(path: Path, credential: Credential) -> list[Cookie]:
    """Only the cookies that the credential's hosts could be sent. Raises SettingError."""
    try:
        raw = path.read_bytes()
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise SettingError(f"cannot read the cookies_file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingError(f"the cookies_file {path} is not UTF-8 text: export it as cookies.txt") from None
    cookies = []
    for number, written in enumerate(text.splitlines(), 1):
        line = written.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise SettingError(
                f"{path}, line {number}: not the seven tab-separated fields of a cookies.txt. "
                "Export the cookies in the Netscape format"
            )
        cookie = Cookie(
            name=match["name"].encode().decode("latin-1"),
            value=(match["value"] or "").strip().encode().decode("latin-1"),
            domain=typed_host(match["domain"].removeprefix(".")),
            path=match["path"],
            host_only=match["subdomains"].lower() == "false",
            secure=match["secure"].lower() == "true",
            expires=max(0.0, float(match["expires"] or 0)),
        )
        if _is_for(cookie, credential):
            cookies.append(cookie)
    if not cookies:
        raise SettingError(
            f"{path} has no cookie for the {credential.name}: log in there, and export it again"
        )
    return cookies


def _is_for(cookie: Cookie, credential: Credential) -> bool:
    domain = credential.domain
    is_above = not cookie.host_only and domain.endswith(f".{cookie.domain}")
    return (
        cookie.domain == domain
        or is_above
        or (bool(credential.site) and cookie.domain.endswith(f".{domain}"))
    )
