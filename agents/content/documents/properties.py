"""A document's title, author and date. Its properties are often left as a program or a template set them."""

import re
from datetime import datetime, timedelta

from ..metadata.written_dates import date_in
from .results import Reading

_LONGEST_TITLE = 200
_OPENING_LINES = 10
_EARLIEST = "1981-01-01"  # Programs with no clock write 1601, 1970 or 1980.
_JUNK_TITLE = re.compile(
    r"microsoft (?:office )?(?:word|powerpoint|excel) - .*|[a-z]:\\.*|/\S+/\S+|(?:about:|file:|https?:)\S+"
    r"|<[0-9a-f]{8,}>?|\W*"
    r"|.*\.(?:docx?|dotx?|pptx?|xls[xm]?|pdf|rtf|od[tps]|txt|dvi|tex|e?ps|indd|qx[dp]|ai|cdr|fm|jtd|pages|tmp)"
    r"|\(?(?:untitled(?:[ -]document)?|no title|title|unknown|unspecified|anonymous|none|(?:word )?document"
    r"|(?:powerpoint[ -])?(?:presentation|präsentation|プレゼンテーション|演示文稿)|présentation powerpoint"
    r"|presentación de powerpoint|slide|folie|book|sheet|layout|print|スライド|無題|名称未設定|文書)[ _-]?\d*\)?",
    re.IGNORECASE,
)
_JUNK_AUTHOR = re.compile(
    r"\(?(?:admin(?:istrator)?|(?:microsoft office |windows )?(?:user|ユーザー?)|owner|unknown|anonymous|author"
    r"|作成者|python-docx|openpyxl|apache poi|un-named)\d*\)?|\[.*\]|\W*",
    re.IGNORECASE,
)
_ISO_DATE = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")
_DATE_LABEL = re.compile(
    r"\W*(?:date|published|(?:last )?(?:updated|modified|revised)|(?:公開|発行|作成|更新)日|日付)?\W*",
    re.IGNORECASE,
)


def title_of(reading: Reading) -> str:
    """The stated title, else the opening heading, else the first line if it is short and no table's row."""
    stated = " ".join(reading.title[:2000].split())
    if not _JUNK_TITLE.fullmatch(stated):
        return stated
    lines = (line for line in _opening(reading.text) if any(map(str.isalpha, line)) and not _date_alone(line))
    title = reading.heading or next(lines, "")
    return (
        ""
        if len(title) > _LONGEST_TITLE
        or ("|" in title and not reading.heading)
        or _JUNK_TITLE.fullmatch(title)
        else title
    )


def author_of(reading: Reading) -> str:
    return "" if _JUNK_AUTHOR.fullmatch(reading.author.strip()) else reading.author


def date_of(reading: Reading, at: datetime) -> str:
    """The day that the properties give, else a date that has one of the first lines to itself."""
    days = [_stated_day(reading.date), *map(_date_alone, _opening(reading.text))]
    latest = (at.date() + timedelta(days=1)).isoformat()
    return next((day for day in days if _EARLIEST <= day <= latest), "")


def _opening(text: str) -> list[str]:
    return [line.strip() for line in text[:4000].split("\n") if line.strip()][:_OPENING_LINES]


def _stated_day(text: str) -> str:
    match = _ISO_DATE.match(text.strip())
    written = date_in("-".join(match.groups()) if match else text[:100])
    return written.day if written else ""


def _date_alone(line: str) -> str:
    written = date_in(line) if len(line) < 60 else None
    is_alone = written and _DATE_LABEL.fullmatch(line[: written.start] + line[written.end :])
    return written.day if written and is_alone else ""
