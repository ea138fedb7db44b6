"""Makes each code sample a `pre` that holds only its code, with a newline at the end of each line."""

import re
from itertools import chain, islice, takewhile

from turbohtml import Element, Node, Text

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
_NAME = r"([a-z][\w+#.-]{0,30})"
_LANGUAGE_CLASSES = [
    re.compile(rf"(?:^|\s)(?:language-|lang[-:]|highlight-(?:source-|text-(?=\w))?|brush:\s*){_NAME}"),
    re.compile(
        rf"(?:^|\s)(?:hljs|sourcecode|syntaxhighlighter(?:\s+nogutter)?)\s+(?!hljs|sourcecode){_NAME}"
    ),
    re.compile(rf"^{_NAME}\s+hljs$"),
]
_NO_LANGUAGE = (
    "default",
    "none",
    "plain",
    "plaintext",
    "text",
    "undefined",
    "nohighlight",
    "wrapper",
    "container",
)
_MAX_WRAPPED = 10  # nodes
_MAX_WRAPPERS = 7  # which reaches past a table of line numbers


def code_language(block: Element) -> str:
    """The language that a highlighter's markup names on the block, on its `code` or on a wrapper of it alone."""
    wrappers = takewhile(_wraps_code_only, islice(block.ancestors, _MAX_WRAPPERS))
    for element in chain((block.select_one("code"), block), wrappers):
        if not isinstance(element, Element):
            continue
        names = (element.attr("class") or "").lower()
        declared = (element.attr("data-lang") or element.attr("data-language") or "").lower()
        matches = (re.fullmatch(_NAME, declared), *(pattern.search(names) for pattern in _LANGUAGE_CLASSES))
        for match in filter(None, matches):
            if match[1] not in _NO_LANGUAGE:
                return match[1]
    return ""


def _wraps_code_only(node: Node) -> bool:
    """Further out, a class such as `lang-en` names the language of the prose."""
    if not isinstance(node, Element) or node.tag in ("body", "main", "article", "section"):
        return False
    child: Node | None = node[0]
    for _ in range(_MAX_WRAPPED):
        if child is None or (isinstance(child, Element) and child.tag == "p"):
            break
        child = child.next_sibling
    return child is None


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
