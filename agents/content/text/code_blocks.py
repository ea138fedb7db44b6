"""Makes each code sample a `pre` that holds only its code, with a newline at the end of each line."""

import re

from turbohtml import Element, Text

_GUTTERS = (
    ".linenos, .lineno, .linenodiv, .gutter, .rouge-gutter, .lnt, .ln, .line-number, .line-numbers, .linenumber,"
    " .line_numbers, .hljs-ln-numbers, .blob-num, .crayon-nums, .CodeMirror-linenumber, .giallo-ln"
)
_NUMBERS = re.compile(r"[\s|:.]*\d[\d\s|:.]*")
_COPY_CONTROLS = "button, [class*=copy i]"
_COPY_LABEL = re.compile(
    r"(?:\s*(?:cop(?:y|ied|ier|iar)(?: code| to clipboard)?|kopieren|コピー|复制(?:代码)?)!?)+\s*",
    re.IGNORECASE,
)
# SyntaxHighlighter, Crayon and GitHub's embedded files draw code without a `pre`.
_DRAWN_CODE = ("div.syntaxhighlighter td.code", "div.crayon-pre", "table.js-file-line-container")
_LINES = ("div", "p", "li", "tr", "pre")
_LINE_HOLDERS = ("ol", "ul", "table", "tbody", "td")


def clean_code(body: Element) -> None:
    for selector in _DRAWN_CODE:
        for drawn in body.select(selector):
            _make_pre(drawn)
    for code in body.select("code"):
        if code.select_one("br, div") is not None and _stands_alone(code) and not code.closest("pre"):
            _fold_source_lines(code)
            code.wrap(Element("pre"))
    if not (blocks := body.select("pre")):
        return
    for gutter in body.select(_GUTTERS):
        if _NUMBERS.fullmatch(gutter.text) and _is_beside_code(gutter):
            gutter.extract()
    for control in body.select(_COPY_CONTROLS):
        if _COPY_LABEL.fullmatch(control.text) and (control.tag == "button" or not control.closest("code")):
            control.extract()
    for block in blocks:
        if block.tag == "pre":
            _end_lines(block)


def _make_pre(drawn: Element) -> None:
    if drawn.select_one("pre") is not None:
        return
    _fold_source_lines(drawn)
    drawn.wrap_children(Element("pre"))
    if drawn.tag == "table":
        drawn.tag = "div"


def _fold_source_lines(code: Element) -> None:
    """Outside a `pre`, a newline in the source is no line break, and no-break spaces do the indenting."""
    for node in code.descendants:
        if isinstance(node, Text):
            node.data = re.sub(r"\n[ \t\n]*", "", node.data).replace("\xa0", " ")


def _stands_alone(code: Element) -> bool:
    for sibling in (code.previous_sibling, code.next_sibling):
        if isinstance(sibling, Text) and sibling.data.strip():
            return False
    return code.select_one("pre") is None


def _is_beside_code(gutter: Element) -> bool:
    if gutter.closest("pre") is not None:
        return True
    cell = gutter.closest("td") or gutter
    neighbour = next((node for node in cell.next_siblings if isinstance(node, Element)), None)
    return neighbour is not None and (neighbour.tag == "pre" or neighbour.select_one("pre") is not None)


def _end_lines(block: Element) -> None:
    for line_break in block.select("br"):
        line_break.replace_with(Text("\n"))
    lines = list(block.iter_elements(_LINES))
    if not lines and "\n" not in block.text.strip():
        lines = block.select("span.line, span.code-line, span.token-line")
    for line in reversed(lines):
        before, after = line.previous_sibling, line.next_sibling
        if not line.text.endswith("\n") and not (isinstance(after, Text) and after.data.startswith("\n")):
            line.append(Text("\n"))
        if isinstance(before, Text) and before.data.strip() and not before.data.rstrip(" \t").endswith("\n"):
            before.data += "\n"
    for element in [*lines, *block.iter_elements(_LINE_HOLDERS)]:
        element.tag = "span"
