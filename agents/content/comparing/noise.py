"""Text that differs at every fetch of a page, such as clocks and tokens, and the hash of what is left."""

import re
from collections.abc import Iterable
from hashlib import blake2b

_NUMERIC_DATE = r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? "
_ANY_DATE = rf"{_NUMERIC_DATE}|(?:{_WEEKDAY})?(?:\d\d? {_MONTH}|{_MONTH} +\d\d?)(?:,? \d{{4}})?"
# A time counts only with its seconds, since timetables differ in little but hours and minutes.
_ISO_TIME = r"\d\d?[:時]\d\d[:分]\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_ANY_TIME = r"\d\d?[:時]\d\d?[:分]\d\d?秒?(?:[.,]\d+)?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d)?"
_LONG_TOKEN = r"(?<![\w-])(?=[A-Za-z_-]*\d)(?=[\d_-]*[A-Za-z])[A-Za-z0-9_-]{24,}"
_ANY_TOKEN = (
    r"(?<![\w-])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{12,}"
    r"|(?=[\w+/-]*\d)(?=[\w+/-]*[A-Z])(?=[\w+/-]*[a-z])[\w+/-]{20,}=*"
    r"|(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{24,})(?![\w-])"
)
_STOPWATCH = r"\d+\.\d{3,} ?(?:s|secs?|seconds|ms)\b|\d+\.\d{3,} ?秒"

# A signature forgives less, since a false duplicate could make the learner strip a parameter that matters.
SIGNATURE_NOISE = re.compile(rf"(?:{_NUMERIC_DATE}[ T]?)?{_ISO_TIME}|{_LONG_TOKEN}", re.ASCII)
CHANGE_NOISE = re.compile(rf"(?:(?:{_ANY_DATE})[ T,]{{0,2}})?{_ANY_TIME}|{_ANY_TOKEN}|{_STOPWATCH}", re.ASCII)


def digest_of(words: Iterable[str]) -> bytes:
    return blake2b(" ".join(words).encode(errors="replace"), digest_size=12).digest()
