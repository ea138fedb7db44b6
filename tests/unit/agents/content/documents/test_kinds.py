import zipfile

import pytest

from tests.support.documents import docx, pdf, read, shown, zipped
from tidecrawl.agents.content.comparing.body_digest import strict_digest

WORD = docx("<w:p><w:r><w:t>High tide</w:t></w:r></w:p>")
PDF = pdf(shown("High tide", 50, 700))
NOTES = "# Tides\n\nSee **the** [table](../t.html#may).\n"


@pytest.mark.parametrize("body", [WORD, PDF, b"\n<b>Warning</b>: x\n" + PDF], ids=["docx", "pdf", "late pdf"])
@pytest.mark.parametrize(
    "label",
    ["", "text/html", "text/plain", "application/zip", "application/force-download", "application/msword"],
)
def test_bytes_overrule_the_type(body, label):
    page = read(body, label, robots_tags=("noindex",))
    assert (page.text, page.page_type, page.noindex) == ("High tide", "document", True)


def test_what_only_looks_like_a_document():
    assert read(zipped({"a.docx": WORD}, zipfile.ZIP_STORED)).reason == "unsupported_type"
    assert read("<p>A file begins with %PDF-1.7 always.</p>", "text/html").page_type != "document"
    assert read("<html><p>Please log in first.</p>", "application/pdf").text == "Please log in first."
    assert read(bytes(500), "application/pdf").reason == "damaged"


def test_every_byte_of_a_pdf_that_is_called_html_counts():
    headers = [("content-type", "text/html")]
    one, other = (
        strict_digest("https://a.test/", PDF + tail, headers) for tail in (b"<!--1-->", b"<!--2-->")
    )
    assert one != other


@pytest.mark.parametrize(
    "label", ["", "text/markdown", "text/plain", "text/html", "application/octet-stream"]
)
def test_markdown_is_told_by_its_marks(label):
    page = read(NOTES, label)
    assert (page.title, page.text) == ("Tides", "Tides\nSee the table.")
    assert page.markdown == "# Tides\n\nSee **the** [table](https://example.com/t.html#may)."


def test_markdown_marks_count_with_any_line_ending_but_not_in_source_code():
    assert read("\ufeff" + NOTES.replace("\n", "\r")).text == "Tides\nSee the table."
    source = "# Ports\n\nports:\n- Hull"
    assert read(source, "text/plain", "https://example.com/a.yml").text == source


def test_markdown():
    source = (
        '\ufeff---\r\ntitle: "潮: 表"\r\nauthors:\r\n  - Ada\r\n  - Bo\r\ndate: 2024-03-05\r\n---\r\n'
        "潮が満ちて\n引きます。[^1]\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\n  [x](y)\n```\n\n"
        "<p>Boxed<script>no()</script></p>\n\n[^1]: 推定\n\n[in](https://me:secret@example.com/)"
    )
    page = read(source, "text/plain", "https://example.com/a.md")
    assert page.text == "潮が満ちて引きます。[^1]\na | b\n1 | 2\n  [x](y)\nBoxed\n[^1]: 推定\nin"
    assert (page.title, page.author, page.date) == ("潮: 表", "Ada, Bo", "2024-03-05")
    assert "  [x](y)" in page.markdown
    assert "secret" not in page.markdown


def test_plain_text():
    page = read("\x1b[32mTide\x1b[0m notes\r\n5 March 2024\r\n\r\n# 1 is <b>high</b>", "text/plain")
    assert (page.title, page.date, page.page_type) == ("Tide notes", "2024-03-05", "document")
    assert page.text.endswith("\n\n# 1 is <b>high</b>")
    assert page.markdown.endswith("\\# 1 is \\<b>high\\</b>")
