"""Tells when an app, whose page is served to anyone, has drawn its login form because its API refused the login."""

import re

from ...schemas.messages import Request

_PASSWORD_FIELD = re.compile(r'<input [^<>]*\btype="password"')  # as the browser writes it
_REFUSAL = re.compile(r"answered 40[13]\b")


def is_logged_out(request: Request, failures: list[str], html: str) -> bool:
    return bool(request.identity and any(map(_REFUSAL.search, failures)) and _PASSWORD_FIELD.search(html))
