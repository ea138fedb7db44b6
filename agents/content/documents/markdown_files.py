"""Reads a Markdown file: its front matter, its text without the markup, and its source with absolute links."""

import re
from collections.abc import Sequence
from urllib.parse import urljoin

import turbohtml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from .blocks import CELL_BREAK, UNSPACED
from .results import Reading

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n((?:#.*\n)*[\w-]+ *[:=](?s:.*?))\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_FIELD = re.compile(
    r"^(title|author|description|date|lang)(?:uage|s)? *[:=] *(?:[>|]-?)?(.*(?:\n[ \t]+\S.*)*)",
    re.MULTILINE | re.IGNORECASE,
)
# CommonMark has no footnotes, and would take a short one for a link's definition and hide it.
_FOOTNOTE = re.compile(r"^\[(?=\^[^\]\s]+\]:)", re.MULTILINE)
_WRAPPED = re.compile(f"(?<=[{UNSPACED}])\r(?=[{UNSPACED}])")
_BREAK_TAG = re.compile(r"<br\b", re.IGNORECASE)
_BLOCK_TAG = re.compile(r"</?(?:p|div|h[1-6]|li|tr|t[dh]|d[td]|br|summary|pre)\b", re.IGNORECASE)
_TARGET = re.compile(r"(`+).+?\1|(\]\(|^ {0,3}\[(?!\^)[^\]]+\]: +)([^\s()<>]+)")


def read_markdown(source: str, url: str, markdown: bool) -> Reading:
    fields = {}
    if front := _FRONT_MATTER.match(source):
        fields = {name.lower(): _value(value) for name, value in _FIELD.findall(front[2])}
        source = source[front.end() :]
    tokens = _PARSER.parse(_FOOTNOTE.sub(r"\\[", source) if "[^" in source else source)
    headings = (at for at, token in enumerate(tokens[:30]) if token.type == "heading_open")
    first = next((at for at in headings if at == 0 or tokens[at].tag == "h1"), None)
    return Reading(
        text=_text(tokens),
        markdown=_with_absolute_links(source, tokens, url) if markdown else "",
        heading="" if first is None else _inline_text(tokens[first + 1]),
        title=fields.get("title", ""),
        author=fields.get("author", ""),
        description=fields.get("description", ""),
        date=fields.get("date", ""),
        language=fields.get("lang", ""),
    )


def _value(text: str) -> str:
    """A scalar or a list, as YAML or TOML writes it."""
    text = text.strip()
    if text.startswith("- "):
        return ", ".join(map(_value, re.split(r"(?:^|\n\s*)- (?:name: )?", text)[1:]))
    if text.startswith("[") and text.endswith("]"):
        return ", ".join(map(_value, text[1:-1].split(",")))
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1].replace('\\"', '"') if is_quoted else text


def _text(tokens: Sequence[Token]) -> str:
    parts, in_table = [], False
    for token in tokens:
        if token.type == "inline":
            parts += [_inline_text(token), CELL_BREAK if in_table else "\n"]
        elif token.type in ("fence", "code_block"):
            parts.append(token.content)
        elif token.type == "html_block":
            parts += [f"{line}\n" for line in _html_lines(token.content)]
        elif token.type in ("table_open", "table_close"):
            in_table = token.type == "table_open"
        elif token.type == "tr_close":
            parts[-1] = "\n"
    return "".join(parts)


def _inline_text(inline: Token) -> str:
    parts = []
    for token in inline.children or ():
        if token.type in ("text", "code_inline"):
            parts.append(token.content)
        elif token.type == "softbreak":
            parts.append("\r")
        elif token.type == "hardbreak" or (token.type == "html_inline" and _BREAK_TAG.match(token.content)):
            parts.append("\n")
        elif token.content.lower() == "<sup>" and parts and parts[-1][-1:].isdigit():
            parts.append("^")
    return _WRAPPED.sub("", "".join(parts)).replace("\r", " ").strip()


def _html_lines(markup: str) -> list[str]:
    document = turbohtml.parse("<body>" + _BLOCK_TAG.sub("\n\\g<0>", markup), positions=False)
    for element in document.select("script, style"):
        element.text = ""
    body = document.select_one("body")
    return [line.strip() for line in (body.text if body else "").split("\n") if line.strip()]


def _with_absolute_links(source: str, tokens: Sequence[Token], url: str) -> str:
    def absolute(match: re.Match[str]) -> str:
        try:
            return match[0] if match[1] else match[2] + urljoin(url, match[3])
        except ValueError:
            return match[0]

    code = [token.map for token in tokens if token.map and token.type in ("fence", "code_block")]
    verbatim = {number for span in code for number in range(*span)}
    lines = source.split("\n")
    return "\n".join(line if at in verbatim else _TARGET.sub(absolute, line) for at, line in enumerate(lines))
