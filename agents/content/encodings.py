"""Turns a page's bytes into text as a browser does, and overrules a label that is plainly wrong.

Labels and decoders follow the WHATWG Encoding Standard, and the order of sources (BOM, header, markup)
follows the HTML Standard, section 13.2.3. The decoders are turbohtml's, because Python's codecs lack the
vendors' characters that Japanese pages use, and misread what follows a bad byte.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import chardetng_py
import turbohtml.detect  # noqa: F401  (registers the whatwg-* codecs)
import webencodings

UNFIT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # characters that lxml refuses

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_MULTI_BYTE = {
    "shift_jis": "cp932",
    "euc-jp": "euc_jp",
    "gbk": "gb18030",
    "gb18030": "gb18030",
    "big5": "big5hkscs",
    "euc-kr": "cp949",
}
# Single-byte encodings that the detector knows. Its guess never overrules a label outside these.
_NON_LATIN = {
    *("windows-1251", "koi8-u", "ibm866", "iso-8859-5", "windows-1253", "iso-8859-7"),
    *("windows-1255", "iso-8859-8", "windows-1256", "iso-8859-6", "windows-874"),
}
_LATIN = {"windows-1250", "windows-1252", "windows-1254", "windows-1257", "iso-8859-2", "iso-8859-15"}
_ALIKE = {"gb18030": "gbk", "koi8-r": "koi8-u", "iso-8859-8-i": "iso-8859-8"}
_DETECTOR_NAMES = {"gb18030": "gbk", "cp874": "windows-874"}

_PRESCAN = 65_536  # the standard stops at 1,024, but a browser also obeys a label that its parser meets later
_SAMPLE = 8192
_EVIDENCE = 24  # non-ASCII bytes that the detector must see before it may overrule a label that decodes
_DAMAGE = 0.02  # the share of non-ASCII characters that may be invalid under a right label
_ASCII = bytes(range(128))

_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([^\s"';,]+)""", re.IGNORECASE)
_XML = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["']([^"'>]+)""")
_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<meta[\s/]([^>]*)|<[a-z][^>]*""",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?""")
_JIS_KANJI = re.compile(rb"\x1b\$[@B]")
_WORDS = re.compile(rb"[\x80-\xff](?:[\x00-\x7f]{0,24}[\x80-\xff]){0,2048}[\x00-\x7f]{0,8}")


class Decoded(NamedTuple):
    text: str
    encoding: str  # the lower-case WHATWG name


def decode(body: bytes, content_type: str = "", *, host: str = "", markup: bool = True) -> Decoded:
    """`host` is a hint for detection. Without `markup`, a label in the body is just text. Never raises."""
    for bom, name in _BOMS.items():
        if body.startswith(bom):
            return Decoded(decode_as(body[len(bom) :], name), name)
    names = [name for label in _CHARSET.findall(content_type)[:1] if (name := encoding_named(label))]
    if wide := _utf_16_of(body, names):
        return Decoded(decode_as(body, wide), wide)
    with suppress(UnicodeDecodeError):  # most pages, and no label could overrule so much valid UTF-8
        if len(body) - len(text := body.decode()) >= _EVIDENCE and b"\x1b" not in body:
            return Decoded(text, "utf-8")
    if markup and (declared := next(filter(None, map(encoding_named, _labels_in(body))), "")):
        names.append(declared)
    name = _choose(body, ["utf-8" if name.startswith("utf-16") else name for name in names], host)
    return Decoded(decode_as(body, name), name)


def encoding_named(label: str) -> str:
    """The WHATWG name for a label, or empty if no page can be read by it."""
    encoding = webencodings.lookup(label) if label.isascii() else None
    name: str = encoding.name if encoding else ""
    return {"x-user-defined": "windows-1252", "replacement": ""}.get(name, name)


def _utf_16_of(body: bytes, names: list[str]) -> str:
    """Which UTF-16 a body without a BOM is in, if any."""
    if body[:4:2] != b"\0\0" and body[1:4:2] == b"\0\0" and body.startswith(b"<"):
        return "utf-16le"
    if body[:4:2] == b"\0\0" and body[1:2] == b"<" and body[3:4] != b"\0":
        return "utf-16be"
    if names and names[0].startswith("utf-16") and (b"\0" in body or not _is_utf_8(body)):
        return names[0]
    return ""


def _labels_in(body: bytes) -> Iterator[str]:
    start = body[:_PRESCAN].decode("latin-1")
    for tag in _MARKUP.finditer(start):
        if tag[2] is None:
            continue
        pairs = [(name.lower(), "".join(value)) for name, *value in _ATTRIBUTE.findall(tag[2])]
        attributes = dict(reversed(pairs))
        if "charset" in attributes:
            yield attributes["charset"].rstrip("/")
        elif attributes.get("http-equiv", "").lower() == "content-type":
            yield from _CHARSET.findall(attributes.get("content", ""))
    if declaration := _XML.match(start):
        yield declaration[1]


def _choose(body: bytes, names: list[str], host: str) -> str:
    """The first label that the bytes do not contradict, else the detector's guess."""
    evidence = len(high := body.translate(None, _ASCII))
    if (not evidence or "iso-2022-jp" in names) and _JIS_KANJI.search(body):
        return "iso-2022-jp"
    if not evidence:
        return names[0] if names else "utf-8"
    if _is_utf_8(body):
        # A few characters of a double-byte encoding can pass for two-byte or damaged UTF-8 by chance.
        doubtful = evidence < _EVIDENCE and (max(high) < 0xE0 or not _fits(body, "utf-8"))
        double_byte = names and names[0] in _MULTI_BYTE
        return names[0] if doubtful and double_byte and _fits(body, names[0]) else "utf-8"
    sample = _sample(body)
    guess = _guess(sample, host)
    for name in names:
        if name in ("utf-8", "iso-2022-jp"):
            continue
        if _ALIKE.get(name, name) == guess:
            return name
        confirmed = guess in (_ALIKE.get(other, other) for other in names)
        if _fits(sample, name) and not _overruled(name, guess, confirmed, evidence):
            return name
    # The two differ in a few Ukrainian letters, and the detector always names the wider.
    return "koi8-r" if guess == "koi8-u" and decode_as(body, guess) == decode_as(body, "koi8-r") else guess


def _overruled(name: str, guess: str, confirmed: bool, evidence: int) -> bool:
    """Whether a guess beats a label that also decodes. It is `confirmed` if the other label names it."""
    name = _ALIKE.get(name, name)
    if name == "windows-1252" and confirmed:
        return True  # many servers send Latin-1 unasked
    if evidence < _EVIDENCE:
        return False
    if name in _MULTI_BYTE:
        # The detector mistakes kanji for Chinese, but tells the two Japanese encodings apart.
        return confirmed or {name, guess} == {"shift_jis", "euc-jp"}
    if guess in _MULTI_BYTE and name not in _NON_LATIN:
        return True
    if evidence < 4 * _EVIDENCE:
        return False
    return guess in _MULTI_BYTE or (guess in _NON_LATIN and name in _LATIN | _NON_LATIN)


def _is_utf_8(body: bytes) -> bool:
    """True also with some damage, such as an excerpt cut in mid-character or a footer in Latin-1."""
    text = codecs.utf_8_decode(body, "replace", False)[0]
    bad = text.count("\ufffd") - body.count("\ufffd".encode())
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good > 2 * bad or body.isascii()


def _fits(body: bytes, name: str) -> bool:
    text = decode_as(body, name)
    return text.count("\ufffd") <= _DAMAGE * (len(text) - len(text.encode("ascii", "ignore")))


def _sample(body: bytes) -> bytes:
    """The first stretches that have non-ASCII bytes, each with the letters around it."""
    sample = bytearray()
    end = 0
    for match in _WORDS.finditer(body):
        sample += body[max(end, match.start() - 8) : match.end()]
        end = match.end()
        if len(sample) >= _SAMPLE and body[end - 1] < 0x80:
            break
    return bytes(sample)


def _guess(sample: bytes, host: str) -> str:
    guess = _detect(sample, host)
    if guess in _MULTI_BYTE:
        return guess
    # One bad byte rules an encoding out for the detector, so ask again without the damaged spots.
    for name in ("shift_jis", "euc-jp", "euc-kr", "big5", "gbk"):
        text = decode_as(sample, name)
        if "\ufffd" in text and _fits(sample, name):
            mended = sample.decode(_MULTI_BYTE[name], "ignore").encode(_MULTI_BYTE[name], "ignore")
            if _detect(mended, host) == name:
                return name
    return guess


def _detect(sample: bytes, host: str) -> str:
    tld = host.rpartition(".")[2]
    hint = tld.encode() if re.fullmatch(r"[a-z][a-z0-9-]*", tld) else None
    detector = chardetng_py.EncodingDetector()
    detector.feed(sample, last=False)
    guess = detector.guess(tld=hint, allow_utf8=False)
    return _DETECTOR_NAMES.get(guess.lower()) or encoding_named(guess)


def decode_as(body: bytes, name: str) -> str:
    """Decodes by a WHATWG name. What is invalid becomes U+FFFD."""
    return body.decode(name if name.startswith("utf-") else f"whatwg-{name}", "replace")
