"""A link's query goes out in its page's encoding, and its path in UTF-8 (WHATWG URL Standard, "query state").

Python's encoders choose other bytes than browsers for some characters, such as the 髙 of Japanese names, so the
tables are made by inverting the WHATWG decoders.
"""

import re
from functools import cache
from urllib.parse import quote

from .encodings import decode_as

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_BARE = "!$%&()*+,/:;=?@[\\]^`{|}"
_LEADS = {
    "shift_jis": [*range(0x81, 0xA0), *range(0xE0, 0xED), *range(0xFA, 0xFD)],
    "euc-jp": [0x8E, *range(0xA1, 0xFF)],
    "euc-kr": [*range(0x81, 0xFF)],
    "gbk": [*range(0x81, 0xFF)],
    "big5": [*range(0xA1, 0xFF)],
}


def with_encoded_query(href: str, encoding: str) -> str:
    if href.isascii() or encoding.startswith("utf-"):
        return href
    start, mark, query = href.partition("#")[0].partition("?")
    return start + mark + _NON_ASCII.sub(lambda run: _escaped(run[0], encoding), query)


def _escaped(text: str, encoding: str) -> str:
    if encoding == "gb18030":
        return quote(text.encode(encoding, "replace"), _BARE)
    if encoding == "iso-2022-jp":
        table = _table("euc-jp")
        pairs = [table.get(character, b"") for character in text]
        if all(len(pair) == 2 and pair[0] != 0x8E for pair in pairs):
            return quote(b"\x1b$B" + bytes(byte & 0x7F for byte in b"".join(pairs)) + b"\x1b(B", _BARE)
        return "".join(_escaped(each, encoding) for each in text) if len(text) > 1 else _reference(text)
    table = _table(encoding)
    return "".join(quote(table[each], _BARE) if each in table else _reference(each) for each in text)


def _reference(character: str) -> str:
    return f"%26%23{ord(character)}%3B"


@cache
def _table(encoding: str) -> dict[str, bytes]:
    codes = [bytes([byte]) for byte in range(0x80, 0x100)]
    codes += [bytes([lead, trail]) for lead in _LEADS.get(encoding, ()) for trail in range(0x40, 0xFF)]
    table = {decode_as(code, encoding): code for code in reversed(codes)}  # so that the first code wins
    table.pop("\ufffd", None)
    if encoding in ("shift_jis", "euc-jp"):
        table |= {"\xa5": b"\\", "\u203e": b"~", "\u2212": table["\uff0d"]}
    return table
