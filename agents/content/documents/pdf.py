"""Reads a PDF with PDFium."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from . import blocks
from .pdf_layout import Layout
from .pdf_lines import Line, lines_of
from .results import Reading, Refused, check_pages

_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_REMARKS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT)


def read_pdf(body: bytes, markdown: bool) -> Reading:
    try:
        with closing(pdfium.PdfDocument(body[max(0, body.find(b"%PDF-", 0, 1024)) :])) as document:
            # PDFium rebuilds what it can of a file that was cut short, and does not say what is missing.
            if b"%%EOF" not in body.rstrip(b"\0 \r\n")[-1024:] and not _has_valid_index(document):
                raise Refused("damaged", "the PDF is cut short")
            return _read(document, markdown)
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise Refused("encrypted", "the PDF needs a password") from None
        raise Refused("damaged", f"the PDF is damaged or cut short: {error}") from None


def _has_valid_index(document: pdfium.PdfDocument) -> bool:
    return bool(raw.FPDF_DocumentHasValidCrossReferenceTable(document))


def _read(document: pdfium.PdfDocument, markdown: bool) -> Reading:
    check_pages(len(document), "pages")
    pages: list[list[Line]] = []
    remarks: list[str] = []
    has_pictures = False
    for page in document:
        with closing(page), closing(page.get_textpage()) as characters:
            pages.append(lines_of(characters.raw))
            remarks += _remarks(page)
            has_pictures = has_pictures or (not pages[-1] and raw.FPDFPage_CountObjects(page) > 0)
    found = Layout(pages, _outline(document)).blocks()
    found += [blocks.Block("paragraph", remark) for remark in remarks]
    text = blocks.text_of(found)
    if not text.strip():
        if has_pictures:
            raise Refused("scanned", "the PDF's pages are pictures with no text, and there is no OCR")
        raise Refused("no_text", "the PDF's pages are blank")
    if 4 * len(_UNMAPPED.findall(text)) > len(text):
        raise Refused("no_text", "the PDF's fonts do not say which characters they draw")
    opening = [block for block in found[:8] if block.kind == "heading"]
    return Reading(
        text=text,
        markdown=blocks.markdown_of(found) if markdown else "",
        heading=min(opening, key=lambda block: block.level).text if opening else "",
        title=_string(raw.FPDF_GetMetaText, document, b"Title"),
        author=_string(raw.FPDF_GetMetaText, document, b"Author"),
        description=_string(raw.FPDF_GetMetaText, document, b"Subject"),
        date=_string(raw.FPDF_GetMetaText, document, b"CreationDate")
        or _string(raw.FPDF_GetMetaText, document, b"ModDate"),
    )


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """pypdfium2's own helpers raise an error on a string that is badly encoded."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "ignore").strip("\0")


def _outline(document: pdfium.PdfDocument) -> list[tuple[int, str, int]]:
    """The page, title and depth of each bookmark."""
    return [
        (target.get_index() or 0, _string(raw.FPDFBookmark_GetTitle, mark), mark.level)
        for mark in document.get_toc()
        if (target := mark.get_dest())
    ]


def _remarks(page: pdfium.PdfPage) -> Iterator[str]:
    """Text boxes, notes and what was typed into a form, which lie over the page and are not in its text."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind, text = raw.FPDFAnnot_GetSubtype(annotation), ""
        if kind in _REMARKS:
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and not raw.FPDFAnnot_HasKey(annotation, b"AS"):
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        raw.FPDFPage_CloseAnnot(annotation)
        if text.strip():
            yield " ".join(text.split())
