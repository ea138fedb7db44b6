"""Writes formulas, exponents, subscripts and footnote marks as text that reads right on one line."""

import re

from turbohtml import Element, Node, Text

_RENDERINGS = ".katex, .mwe-math-element, mjx-container"
_FORMULA_IMAGES = ("img[class*=math]", "img[class*=tex]", "img[src*='_images/math/']")
_FORMULA_CLASS = re.compile(r"(?:^|\s)(?:math|tex|latex|mwe-math-fallback-image-\w+)(?:\s|$)")
_STYLED = re.compile(r"\{\\(?:display|text|script)style\s*(.*)\}")
_JOINTS = {
    "msup": "^",
    "msub": "_",
    "msubsup": "_^",
    "munder": "_",
    "mover": "^",
    "munderover": "_^",
    "mfrac": "/",
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", ", "mroot": ", "}
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_MAX_DEPTH = 60  # of MathML, below which only the characters are kept

_INLINE = re.compile(
    "a|abbr|b|big|cite|code|em|font|i|kbd|mark|nobr|s|samp|small|span|strong|sub|sup|tt|u|var"
)
_MAX_STEPS = 12  # through the tree, in search of the text beside a mark
_CONTEXT = 16  # characters
_ATOM = re.compile(r"[-−–+]?\w+(?:[.,]\d+)?[-−+]?|\([^()]*\)|\W")
_NUMBERS = re.compile(r"\d+(?:\s*[-–,]\s*\d+)*")
_PRICE = re.compile(r"[$€£¥₹]\s?\d[\d,.]*$")
_ORDINAL_STEM = re.compile(r"(?:\d\.?|\b(?:[IVXLC]+|[MDNn]))$")
_ORDINAL = re.compile(
    r"st|nd|rd|th|d|e|er|re|[eè]re|[eè]me|nde|es|ers|o|a|os|as|º|ª|me|mes|lle|r", re.IGNORECASE
)
_SYMBOL = re.compile(r"(?<![A-Za-z])[A-Za-zµμ]{1,2}$")
_PROSE = re.compile(r"(?:[^\W\d_]{5}|[.,;:!?\"”’»。、」])$")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def write_formulas(body: Element) -> None:
    """Leaves one copy of each formula: its TeX source where the page has it, or else its MathML on one line."""
    for script in body.select("script[type^='math/tex']"):
        while (drawn := _element_before(script)) is not None and (drawn.attr("class") or "").startswith(
            "MathJax"
        ):
            drawn.extract()
        _replace(script, script.text, display="display" in (script.attr("type") or ""))
    for math in body.select("math"):
        source = math.select_one("annotation[encoding*=tex i]")
        formula = (source.text if source else math.attr("alttext")) or _linear(math)
        _replace(math.closest(_RENDERINGS) or math, formula, display=math.attr("display") == "block")
    for selector in _FORMULA_IMAGES:
        for image in body.select(selector):
            drawn_by_sphinx = "_images/math/" in (image.attr("src") or "")
            if (alt := image.attr("alt")) and (
                drawn_by_sphinx or _FORMULA_CLASS.search(image.attr("class") or "")
            ):
                _replace(image, alt, display=False)


def _element_before(node: Node) -> Element | None:
    before = node.previous_sibling
    if isinstance(before, Text) and not before.data.strip():
        before = before.previous_sibling
    return before if isinstance(before, Element) else None


def _replace(rendering: Element, formula: str, *, display: bool) -> None:
    if rendering.parent is None:
        return
    formula = " ".join(formula.split())
    if styled := _STYLED.fullmatch(formula):
        formula = styled[1].strip()
    # As code, TeX needs no escapes in Markdown.
    written = Element("code" if re.search(r"[\\_*]", formula) else "span", children=[Text(formula)])
    rendering.replace_with(*([Text(" "), written, Text(" ")] if display else [written]))


def _linear(node: Node, depth: int = 0) -> str:
    if not isinstance(node, Element) or depth > _MAX_DEPTH:
        return _INVISIBLE_OPERATORS.sub(" ", node.text.strip()) if isinstance(node, Text | Element) else ""
    if node.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if node.tag in ("mtext", "mspace"):
        return f" {node.text} "
    parts = [part for child in node.children if (part := _linear(child, depth + 1))]
    if (joints := _JOINTS.get(node.tag)) and len(parts) == len(joints) + 1:
        rest = "".join(joint + _grouped(part) for joint, part in zip(joints, parts[1:], strict=True))
        return f" {_grouped(parts[0])}{rest} " if node.tag == "mfrac" else f"{_grouped(parts[0])}{rest} "
    inner = _SEPARATORS.get(node.tag, "").join(parts)
    opening = {"msqrt": "√(", "mroot": "root(", "mfenced": "("}.get(node.tag)
    return f"{opening}{inner.strip()})" if opening else inner


def _grouped(term: str) -> str:
    term = term.strip()
    return term if _ATOM.fullmatch(term) else f"({term})"


def write_scripts(body: Element) -> None:
    """Search folds ⁶ to 6, so a raised or lowered digit is used only where the folded form is right: m², H₂O."""
    # Inner marks go first, so that a tower of exponents is grouped.
    for mark in reversed(list(body.iter_elements(("sup", "sub")))):
        label = mark.text.strip()
        if not any(map(str.isalnum, label)) or label[0] == "[":
            continue
        before = _beside(mark, forward=False)
        if label.isdigit() and _is_in_fraction(mark):
            if before[-1:].isdigit():  # a whole number stands before it
                mark.insert(0, Text(" "))
            continue
        if digits := _small_digits(mark, label, before):
            mark.text = digits
            continue
        opening, closing = _signs(mark, label, before)
        after = _beside(mark, forward=True)[:1]
        if not closing and after.isascii() and after.isalnum():
            closing = " "
        if opening:
            mark.insert(0, Text(opening))
        if closing:
            mark.append(Text(closing))


def _is_in_fraction(mark: Element) -> bool:
    """As in `<sup>1</sup>/<sub>2</sub>`."""
    is_upper = mark.tag == "sup"
    slash = mark.next_sibling if is_upper else mark.previous_sibling
    if not isinstance(slash, Text) or slash.data.strip() not in ("/", "\u2044"):
        return False
    other = slash.next_sibling if is_upper else slash.previous_sibling
    return isinstance(other, Element) and other.tag == ("sub" if is_upper else "sup")


def _small_digits(mark: Element, label: str, before: str) -> str:
    if _is_link(mark):
        return ""
    if mark.tag == "sup":
        return {"2": "²", "3": "³"}.get(label, "") if _SYMBOL.search(before) else ""
    in_formula = before[-1:].isalpha() or before.endswith((")", "]"))
    return label.translate(_LOWERED) if in_formula and label.isdigit() else ""


def _signs(mark: Element, label: str, before: str) -> tuple[str, str]:
    """What to write before and after a mark's label."""
    if label[0] == "(" and label[-1] == ")" and not before[-1:].isdigit():
        return "", ""
    linked = _is_link(mark)
    if linked and (_NUMBERS.fullmatch(label) or len(label) <= 3):
        return "[", "]"
    if not before or before[-1].isspace():
        return "", ""
    if _PRICE.search(before) and re.fullmatch(r"[.,]?\d\d", label):
        return (
            "" if before[-1] in ".," or label[0] in ".," else "," if re.search(r"\.\d{3}$", before) else "."
        ), ""
    if _ORDINAL.fullmatch(label) and _ORDINAL_STEM.search(before):
        return "", ""
    if label in ("TM", "SM"):
        return "(", ")"
    if _NUMBERS.fullmatch(label) and _PROSE.search(before):
        return "[", "]"
    is_badge = mark.tag == "sup" and len(label) > 2 and label.isalpha() and before[-3:].isalpha()
    if linked or is_badge or len(label) > _CONTEXT or not (before[-1].isalnum() or before[-1] in ")]}|"):
        return " ", ""
    sign = "^" if mark.tag == "sup" else "_"
    return (sign, "") if _ATOM.fullmatch(label) else (f"{sign}(", ")")


def _is_link(mark: Element) -> bool:
    parent = mark.parent
    fills_link = isinstance(parent, Element) and parent.tag == "a" and mark.previous_sibling is None
    return (fills_link and mark.next_sibling is None) or mark.select_one("a[href]") is not None


def _beside(mark: Element, *, forward: bool) -> str:
    """The nearest text on one side of a mark, on the same line."""
    node: Node = mark
    entering, found = False, ""
    for _ in range(_MAX_STEPS):
        if entering and isinstance(node, Text) and node.data:
            found = (found + node.data)[:_CONTEXT] if forward else (node.data + found)[-_CONTEXT:]
            if forward or len(found) == _CONTEXT:
                break
        if isinstance(node, Element) and not _INLINE.fullmatch(node.tag):
            break
        if entering and isinstance(node, Element) and len(node):
            node = node[0 if forward else len(node) - 1]
        elif (sibling := node.next_sibling if forward else node.previous_sibling) is not None:
            node, entering = sibling, True
        elif node.parent is not None:
            node, entering = node.parent, False
    return found
