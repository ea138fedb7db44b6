"""Opens an Office file's zip package (ECMA-376), checks it whole, and mends what anydoc would lose.

anydoc passes over a damaged sheet or slide, hidden cells, words that have ruby, and the parts beside the main flow.
"""

import io
import re
import zipfile
import zlib
from typing import Literal

from lxml import etree
from lxml.etree import _Element as Element

from .. import sniffing
from .cell_dates import CellDates
from .results import MAX_UNPACKED, Refused, check_pages

FORMATS: dict[str, Literal["docx", "pptx", "xlsx"]] = {
    sniffing.DOCX: "docx",
    sniffing.PPTX: "pptx",
    sniffing.XLSX: "xlsx",
}

_ASIDE = re.compile(
    r"word/(?:header|footer|comments)\d*\.xml|xl/(?:drawings/drawing|comments(?:/comment)?)\d*\.xml"
    r"|ppt/comments/[^/]+\.xml"
)
_READ_PART = re.compile(r"(?!customXml/|__MACOSX/).*\.(?:xml|rels)", re.IGNORECASE)
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_NEEDS_MENDING = re.compile(rb"[:<]ruby>|noBreakHyphen|superscript|baseline=\"[1-9]")
_PARSER = etree.XMLParser(resolve_entities=False)


class Package:
    """Raises Refused."""

    def __init__(self, body: bytes, kind: str) -> None:
        self.properties: dict[str, str] = {}
        self.asides: list[str] = []  # the paragraphs of headers, footers, comments and a sheet's shapes
        parts = _unpacked(body)
        if (
            kind == sniffing.PPTX
            and "ppt/presentation.xml" in parts
            and b"sldId " not in parts["ppt/presentation.xml"]
        ):
            raise Refused("no_text", "the presentation has no slides")
        self._dates = None
        if kind == sniffing.XLSX and {"xl/styles.xml", "xl/workbook.xml"} <= parts.keys():
            self._dates = CellDates(
                *(_parsed(name, parts[name]) for name in ("xl/styles.xml", "xl/workbook.xml"))
            )
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, data and self._read(name, data))
        self.mended = packed.getvalue()

    def _read(self, name: str, data: bytes) -> bytes:
        root = _parsed(name, data)
        if name == "docProps/core.xml":
            self.properties = {etree.QName(each).localname: each.text or "" for each in root.iter("{*}*")}
        changed = False
        if name.startswith("xl/"):
            changed = _unhide(root) if b"hidden" in data else False
            if self._dates and name.startswith("xl/worksheets/"):
                changed |= self._dates.write_in(root)
        elif changed := bool(_NEEDS_MENDING.search(data)):
            _mend_runs(root)
        if _ASIDE.fullmatch(name):
            self.asides += _paragraphs(root)
        return etree.tostring(root, encoding="utf-8") if changed else data


def _unpacked(body: bytes) -> dict[str, bytes]:
    """Pictures and other media are left empty, and never unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            entries = archive.infolist()
            read = [entry for entry in entries if _READ_PART.fullmatch(entry.filename)]
            if any(entry.flag_bits & 1 for entry in read):
                raise Refused("encrypted", "the file needs a password")
            if (size := sum(entry.file_size for entry in read)) > MAX_UNPACKED:
                detail = f"it unpacks to {size:,} bytes of XML, and the limit is {MAX_UNPACKED >> 20} MiB"
                raise Refused("too_large_unpacked", detail)
            check_pages(sum(bool(_SLIDE.fullmatch(entry.filename)) for entry in read), "slides")
            parts = {entry.filename: b"" for entry in entries}
            for entry in read:
                # A sized read bounds the memory even where the directory understates the size.
                with archive.open(entry) as stream:
                    parts[entry.filename] = stream.read(entry.file_size + 1)
            return parts
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError) as error:
        raise Refused("damaged", f"its zip package is damaged or cut short: {error}") from None


def _parsed(name: str, data: bytes) -> Element:
    try:
        return etree.fromstring(data, _PARSER)
    except etree.XMLSyntaxError as error:
        raise Refused("damaged", f"its part {name} is damaged: {error.msg}") from None


def _unhide(root: Element) -> bool:
    """Rows that a filter hides or a group folds are as much content as a web page's closed tabs."""
    hidden = [
        (element, name)
        for element in root.iter("{*}row", "{*}col", "{*}sheet")
        for name in ("hidden", "state")
        if element.get(name) in ("1", "true", "hidden")
    ]
    for element, name in hidden:
        del element.attrib[name]
    return bool(hidden)


def _mend_runs(root: Element) -> None:
    for ruby in list(root.iter("{*}ruby")):
        _make_text(ruby, "".join(each.text or "" for each in ruby.iterfind("{*}rubyBase//{*}t")))
    for hyphen in list(root.iter("{*}noBreakHyphen")):
        _make_text(hyphen, "-")
    # Without a sign, 10 to the power of 6 would read as 106.
    for paragraph in root.iter("{*}p"):
        before, was_raised = "", False
        for run in paragraph.iterfind("{*}r"):
            if (text := run.find("{*}t")) is None or not text.text:
                continue
            raised = _is_raised(run)
            if raised and not was_raised and before.isdigit() and re.match(r"[-−+\d]", text.text):
                text.text = f"^{text.text}"
            before, was_raised = text.text[-1], raised


def _make_text(element: Element, text: str) -> None:
    element.clear()
    element.tag, element.text = etree.QName(etree.QName(element).namespace, "t").text, text


def _is_raised(run: Element) -> bool:
    if (style := run.find("{*}rPr")) is None:
        return False
    in_word = any("superscript" in each.values() for each in style.iterfind("{*}vertAlign"))
    return in_word or style.get("baseline", "0")[:1] not in "0-"


def _paragraphs(root: Element) -> list[str]:
    """Those that have a letter, which a bare page number has not."""
    etree.strip_elements(root, "{*}rPh", "{*}Fallback")
    texts = (
        "".join(each.text or " " for each in paragraph.iter("{*}t", "{*}tab", "{*}ptab", "{*}br", "{*}text"))
        for paragraph in root.iter("{*}p", "{*}text")
        if paragraph.find(".//{*}p") is None
    )
    return [" ".join(text.split()) for text in texts if any(map(str.isalpha, text))]
