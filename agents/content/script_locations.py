"""Reads the URL from a script that does nothing but go to one. No script is run.

A script is matched whole, so one with a condition, a computed target or any other statement gives nothing.
"""

import re
from collections.abc import Sequence

MAX_DELAY = 10_000  # milliseconds; after a longer wait, the page was meant to be read

_LONGEST = 4000
_MOST_STEPS = 15
_NAME = r"[A-Za-z_$][\w$]*+"
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`$\\]*+`)"""
_BLOCK = rf"\{{(?:{_STRING}|[^{{}}\"'`]|\{{[^{{}}]*+\}})*+\}}"
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|/\*.*?(?:\*/|\Z)|(?://|<!--|-->)[^\n]*+", re.DOTALL)
_STRING_OR_SPACE = re.compile(rf"({_STRING})|\b(function|var|let|const|return)\s++(?=[\w$])|\s++")
_DEFINITION = re.compile(
    rf"function ({_NAME})\(\)({_BLOCK});?|(?:var|let|const) ({_NAME})=({_STRING});?",
)
_LOCATION = r"(?:(?:window|document|self|top|parent)\.){0,2}location"
_VALUE = rf"{_STRING}|{_NAME}"
_GOES = re.compile(
    rf"{_LOCATION}(?:(?:\.href)?=({_VALUE})|\.(?:replace|assign)\(({_VALUE})\));?(?:return (?:false|true))?"
)
_TIMER = re.compile(r"(?:window\.)?setTimeout\((.+?)(?:,(\d{1,9})(?:\*(\d{1,9}))?)?\)")
_WRAPPER = re.compile(
    rf"(?:window\.)?onload=(.+)|(?:function\(\)|\(\)=>)(.+)|\{{(.+)\}}|\((.+)\)\(\)|({_NAME})\(\)"
    r"""|(?:window\.|document\.)?addEventListener\(["'](?:load|DOMContentLoaded)["'],(.+)\)"""
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_UNCALLED = re.compile(rf"{_NAME}|(?:function\(\)|\(\)=>).*")


def clicked_location(handler: str) -> str:
    """The URL, as written, that an `onclick` attribute goes to."""
    if "location" not in handler:
        return ""
    match = _GOES.fullmatch(_compact(handler.strip().removeprefix("javascript:")).rstrip(";"))
    return _unquoted(match[1] or match[2]) if match else ""


def loaded_location(scripts: Sequence[str]) -> str:
    """The URL, as written, that a page goes to by itself. `scripts` are its inline scripts and its `onload`."""
    defined: dict[str, str] = {}
    statements = []
    for script in scripts:
        code = _compact(script.strip().removeprefix("javascript:"))
        while match := _DEFINITION.match(code):
            defined[match[1] or match[3]] = match[2] or match[4]
            code = code[match.end() :]
        if call := re.fullmatch(rf"(.+?);?function ({_NAME})\(\)({_BLOCK});?", code):
            code, defined[call[2]] = call[1], call[3]
        if not _UNCALLED.fullmatch(code):
            statements.append(code)
    return next(filter(None, (_followed(code, defined) for code in statements)), "")


def _followed(code: str, defined: dict[str, str]) -> str:
    """Unwraps timers, load handlers and calls, down to the one statement that they run."""
    for _ in range(_MOST_STEPS):
        code = code.rstrip(";")
        if match := _GOES.fullmatch(code):
            value = match[1] or match[2]
            return _unquoted(defined.get(value, value))
        if match := _TIMER.fullmatch(code):
            if int(match[2] or 0) * int(match[3] or 1) > MAX_DELAY:
                return ""
            code = _compact(_unquoted(match[1])) or match[1]
        elif match := _WRAPPER.fullmatch(code):
            code = next(filter(None, match.groups()))
        elif code in defined:
            code = defined[code]
        else:
            break
    return ""


def _compact(script: str) -> str:
    """Without comments, and without white space but that in strings and after keywords."""
    if len(script) > _LONGEST:
        return ""
    script = _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", script)
    return _STRING_OR_SPACE.sub(lambda match: match[1] or (f"{match[2]} " if match[2] else ""), script)


def _unquoted(value: str) -> str:
    """Empty unless the value is a string literal."""

    def character(match: re.Match[str]) -> str:
        code = int(match[1] or match[2], 16) if match[3] is None else ord(match[3])
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)

    return _ESCAPE.sub(character, value[1:-1]).strip() if re.fullmatch(_STRING, value) else ""
