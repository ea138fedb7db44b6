"""Finds the parts of a page that ask for consent to cookies.

No single sign is enough: a recipe has the class `cookie`, and a cookie policy has the words and often a button.
"""

import re
from itertools import accumulate

import re2
from turbohtml import Element

from .blocks import HEADINGS, Block, Box, Outline

_SUBJECT = r"(?:cookies?|consent|gdpr|dsgvo|rgpd|privacy)"
_FORM = (
    r"(?:banner|bar|notice|pop-?up|modal|dialog|overlay|wall|layer|message|notification|alert|warning|prompt)"
)
_BANNER_NAME = re.compile(
    rf"{_SUBJECT}[-_]*{_FORM}(?![a-z]{{3}})|{_FORM}[-_]*{_SUBJECT}|cookies?[-_]*(?:consent|law|hinweis)"
)
_VENDOR_NAME = re.compile(
    r"\b(?:cc-window|cc-banner|cky-)|onetrust|cookiebot|didomi|usercentrics|truste[-_]|sp_message|qc-cmp|cmplz|cmpbox|iubenda-cs|tarteaucitron"
)
_SUBJECT_NAME = re.compile(_SUBJECT)
_ANY_NAME = re2.compile(f"(?i)dialog|{_SUBJECT}|{_VENDOR_NAME.pattern}".encode())
_OVERLAY_NAME = re.compile(r"dialog|modal|pop-?up|overlay|(?<!\S)fixed(?!\S)")
# Such a class is put on the whole page while a banner is shown.
_STATE_NAME = re.compile(
    r"(?<!\S)(?:(?:has|is|with|no|show)[-_]\S*|\S*[-_](?:open|active|visible|shown|pending|accepted|enabled))(?!\S)"
)
_FIXED = re.compile(r"position: ?(?:fixed|sticky)")
_SUBJECT_WORD = re2.compile(
    r"(?i)cookie|ciastecz|eväste|\bkakor|informasjonskaps|çerez|\bsüti|slapuk|sīkdat|küpsis|kolačić|piškot|vafrakök|témoins"
    r"|куки|кукі|бисквитк|колачић|クッキー|쿠키|คุกกี้|कुकी|কুকি|کوکی|كوكيز|تعريف الارتباط|עוגיות|\bkuki".encode()
)
_ANSWER_NAME = re.compile(r"accept|agree|allow|reject|decline|deny|consent", re.IGNORECASE)
_ANSWER_WORD = re.compile(
    r"\b(?:ok|okay|got it|i understand|allow|agree|reject|decline|a[ck]+[ez]?ep+t|accett|aceit|zustimm|einverstanden"
    r"|verstanden|akkoord|godkänn|godta|hyväksy|zgadzam|souhlas|elfogad|kabul|setuju|terima|đồng ý|chấp nhận)"
    r"|прин[яи]|прийн|соглас|αποδ[οέ]|同意|接受|承諾|許可|동의|수락|ยอมรับ|स्वीकार|موافق|قبول|מסכים|אישור",
    re.IGNORECASE,
)
_CONTROLS = (
    "button, input[type=submit], input[type=button], [role=button], a:not([href]), a[href='#'], "
    "a[href^='javascript:'], a[onclick], a[class*=btn], a[class*=button], a[class*=accept], a[id*=accept]"
)
_SHORT = 400  # bytes of a banner that has no button
_LONGEST_UNNAMED = 3000
_MOST_BLOCKS = 20  # of a banner that only its words and buttons show to be one
_LONGEST_LABEL = 40


def banners_of(outline: Outline) -> list[Box]:
    mentions = [
        0,
        *accumulate(_is_prose(block) and speaks_of_cookies(block.text) for block in outline.blocks),
    ]
    return [
        box
        for box in outline.boxes
        if box.tag != "body" and _is_banner(box, outline, mentions[box.end] > mentions[box.start])
    ]


def speaks_of_cookies(text: str) -> bool:
    return _SUBJECT_WORD.search(text.encode(errors="replace")) is not None


def may_be_in_banner(element: Element) -> bool:
    """A quick test, which is false for most of a page's content."""
    outer = [each for each in (element, *element.ancestors) if type(each) is Element][
        :-2
    ]  # without body and html
    names = " ".join(
        [f"{each.tag} {each.attr('id')} {each.attr('class')} {each.attr('role')}" for each in outer]
    )
    return _ANY_NAME.search(names.encode(errors="replace")) is not None


def _is_banner(box: Box, outline: Outline, mentions_cookies: bool) -> bool:
    element, names = box.element, box.names.lower()
    if not (mentions_cookies or _SUBJECT_NAME.search(names) or _VENDOR_NAME.search(names)):
        return False
    names = _STATE_NAME.sub("", names)
    is_named = bool(_BANNER_NAME.search(names) or _VENDOR_NAME.search(names))
    is_overlay = _is_overlay(box, names)
    if not (is_named or is_overlay) and box.end - box.start > _MOST_BLOCKS:
        return False
    blocks = outline.blocks[box.start : box.end]
    if not (is_named or mentions_cookies or _SUBJECT_NAME.search(names)):
        return False
    controls = element.select(_CONTROLS)
    asks = any(map(_is_answer, controls))
    if asks and element.select_one("form[action*=consent i]") and _is_on_subject(blocks, share=0.5):
        return True
    if box.tag in ("main", "article") or element.select_one("main, article"):
        return False
    if is_overlay and (asks or (controls and (is_named or not element.select_one("h1")))):
        return True
    if element.select_one("h1"):
        return is_named and asks
    if is_named and element.closest("main, article"):
        return asks
    if is_named:
        is_short = sum(block.size for block in blocks) <= _SHORT
        return bool(controls) or (is_short and not any(block.tag in HEADINGS for block in blocks))
    return (
        asks
        and not element.closest("article")
        and bool(_SUBJECT_NAME.search(names) or _is_on_subject(blocks))
    )


def _is_prose(block: Block) -> bool:
    return block.linked + block.controls < block.size * 0.8


def _is_overlay(box: Box, names: str) -> bool:
    attribute = box.element.attr
    return (
        box.tag == "dialog"
        or attribute("aria-modal") == "true"
        or bool(_OVERLAY_NAME.search(names) or _FIXED.search(attribute("style") or ""))
    )


def _is_answer(control: Element) -> bool:
    names = " ".join(control.attr(name) or "" for name in ("class", "id", "name", "value", "onclick"))
    label = control.text.strip() or control.attr("value") or ""
    return bool(_ANSWER_NAME.search(names) or (len(label) <= _LONGEST_LABEL and _ANSWER_WORD.search(label)))


def _is_on_subject(blocks: list[Block], share: float = 1) -> bool:
    """Whether that share of the prose speaks of cookies, so that no other content stands in the same element."""
    prose = [block for block in blocks if block.tag not in HEADINGS and _is_prose(block)]
    on_subject = sum(block.size for block in prose if speaks_of_cookies(block.text))
    return 0 < share * sum(block.size for block in prose) <= on_subject <= _LONGEST_UNNAMED
