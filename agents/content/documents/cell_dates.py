"""Writes a workbook's dates and times as their cells' formats show them (ECMA-376, part 1, 18.8.31)."""

import re
from datetime import datetime, timedelta

from lxml.etree import _Element as Element

# Formats 14 and 22 follow the reader's own locale, and 27 to 36 and 50 to 58 differ between East Asian ones.
_BUILT_IN = {
    14: "yyyy-mm-dd",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
}
_BUILT_IN |= {20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm", 32: "h:mm", 33: "h:mm:ss"}
_BUILT_IN |= dict.fromkeys((27, 28, 29, 30, 36, 50, 51, 54, 57, 58), "yyyy-mm-dd")
_BUILT_IN |= {31: "yyyy年m月d日", 55: "yyyy年m月", 56: "m月d日"}

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|am/pm|y+|m+|d+|h+|s+|g+|e+|a{3,4}|.', re.IGNORECASE)
_LITERAL = re.compile(r'"[^"]*"|\[(?![hms]+\])[^\]]*\]|[\\_*].', re.IGNORECASE)
_NOT_A_DATE = re.compile(r"general|g/|[0#?\[]", re.IGNORECASE)  # numbers, and spans of time
_ERAS = (
    ((2019, 5, 1), "R", "令和"),
    ((1989, 1, 8), "H", "平成"),
    ((1926, 12, 25), "S", "昭和"),
    ((1912, 7, 30), "T", "大正"),
    ((1868, 1, 1), "M", "明治"),
)


class CellDates:
    def __init__(self, styles: Element, workbook: Element) -> None:
        codes = {str(number): code for number, code in _BUILT_IN.items()}
        codes |= {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("*/{*}numFmt")}
        self._formats: dict[str, list[str]] = {}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(style.get("numFmtId"), "").partition(";")[0]
            bare = _LITERAL.sub("", code)
            if re.search("[ymdhsg]|aaa", bare.lower()) and not _NOT_A_DATE.search(bare):
                self._formats[str(number)] = _TOKEN.findall(code)
        from_1904 = any(each.get("date1904") in ("1", "true") for each in workbook.iter("{*}workbookPr"))
        self._epoch = datetime.fromisoformat("1904-01-01" if from_1904 else "1899-12-30")

    def write_in(self, sheet: Element) -> bool:
        """Turns each date into a string. Returns whether there was one."""
        found = False
        for cell in sheet.iter("{*}c") if self._formats else ():
            tokens = self._formats.get(cell.get("s"))
            if not tokens or cell.get("t", "n") != "n" or (value := cell.find("{*}v")) is None:
                continue
            try:
                days = float(value.text or "")
                # Excel counts a 29 February 1900, which never was.
                days += self._epoch.year == 1899 and days < 60
                value.text = _shown(self._epoch + timedelta(seconds=round(days * 86400)), tokens)
            except (ValueError, OverflowError):
                continue
            cell.set("t", "str")
            found = True
        return found


def _shown(at: datetime, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    letters = "".join(code[0] if code[0] in "ymdhs" else " " for code in codes)
    parts = []
    for place, (token, code) in enumerate(zip(tokens, codes, strict=True)):
        if code[0] in '"\\[_*':
            parts.append({'"': token[1:-1], "\\": token[1:]}.get(code[0], ""))
        elif code[0] == "h":
            parts.append(str(at.hour % 12 or 12 if "am/pm" in codes else at.hour).zfill(len(code)))
        elif code in ("m", "mm") and (
            letters[:place].rstrip().endswith("h") or letters[place + 1 :].lstrip().startswith("s")
        ):
            parts.append(str(at.minute).zfill(len(code)))
        else:
            parts.append(_field(at, code) or token)
    return "".join(parts)


def _field(at: datetime, code: str) -> str:
    if code in ("m", "mm", "d", "dd", "s", "ss"):
        return str({"m": at.month, "d": at.day, "s": at.second}[code[0]]).zfill(len(code))
    if code[0] in "ge":
        start, letter, name = next((era for era in _ERAS if era[0] <= (at.year, at.month, at.day)), _ERAS[-1])
        year = str(at.year - start[0] + 1).zfill(len(code))
        return year if code[0] == "e" else {"g": letter, "gg": name[0]}.get(code, name)
    if code.startswith("aaa"):
        return "月火水木金土日"[at.weekday()] + "曜日" * (code == "aaaa")
    named = {"y": "%y", "yy": "%y", "mmm": "%b", "ddd": "%a", "am/pm": "%p"}
    return at.strftime(named.get(code) or {"y": "%Y", "m": "%B", "d": "%A"}.get(code[0], ""))
