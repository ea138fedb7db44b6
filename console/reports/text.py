"""Makes crawled text safe to show on a terminal or in a log."""

import re

# Control characters but tab and line feed, the marks that reverse text, and lone surrogates.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Spells out the characters that a terminal would act on."""
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str) -> str:
    return plain(re.sub(r"[\t\r\n]+", " ", text))
