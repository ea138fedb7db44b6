"""Tells a page from a response that shows only a consent banner, or only a shell for its scripts to fill.

Each block gets a role. One block of content makes a page, however short it is.
"""

import re
from enum import Enum, auto
from itertools import accumulate, chain, compress

from turbohtml import Document, Element

from ..main.blocks import HEADINGS, Box, Outline
from ..main.consent_banners import banners_of, may_be_in_banner, speaks_of_cookies
from ..main.main_text import MainText, text_of
from ..main.placeholders import (
    APP_ROOTS,
    has_drawing_scripts,
    is_placeholder,
    is_placeholder_box,
    shows_media,
)
from .results import Unread

_LONGEST_WALL = 2000  # bytes of a consent banner that its markup does not name
_ROOTS = f"{APP_ROOTS}, main, [role=main], #main, #content, #main-content"
_MENU_NAME = re.compile(r"(?<![a-z])(?:nav|navbar|navigation|menu|breadcrumbs?|skip)(?![a-z])")
_HEADER_NAME = re.compile(r"(?<!\S)(?:(?:site|page|app|global)[-_]?)?(?:header|masthead|logo|banner)(?!\S)")
_FOOTER_NAME = re.compile(r"(?<!\S)(?:(?:site|page|app|global)[-_]?)?(?:footer|copyright|contentinfo)(?!\S)")
_ANY_NAME = re.compile(
    "nav|menu|bread|skip|head|logo|banner|footer|copyright|contentinfo"
)  # quick to look for
# The most bytes outside links. An element with more holds content, as when its end tag is missing.
_IN_HEADER, _IN_FOOTER, _IN_HIDDEN = 100, 600, 200


class Role(Enum):
    CONTENT = auto()
    MENU = auto()  # or the footer
    HEADER = auto()  # may be all that a small page says
    HIDDEN = auto()
    PLACEHOLDER = auto()
    BANNER = auto()


def page_or_shell(document: Document, main: MainText) -> MainText | Unread:
    """The main text without any banner, or why it is no page."""
    if _is_ordinary(main):
        return main
    roles = _roles(main)
    if Role.CONTENT in roles:
        return _without_banners(main, roles)
    is_shell = _is_shell(document, main.outline, roles)
    shows_more = {Role.MENU, Role.HEADER} & set(roles) or (is_shell and Role.PLACEHOLDER in roles)
    if Role.BANNER in roles and not (shows_more or (is_shell and _has_empty_root(main.outline, roles))):
        return Unread("consent_banner", "the page shows nothing but a request for consent to cookies")
    if is_shell:
        return Unread("needs_browser", "the page has no content until its JavaScript has run")
    return _without_banners(main, roles)


def needs_browser(document: Document, main: MainText) -> bool:
    """Whether scripts could draw the content that the page lacks. It may show a consent banner meanwhile."""
    if _is_ordinary(main):
        return False
    roles = _roles(main)
    return Role.CONTENT not in roles and _is_shell(document, main.outline, roles)


def _without_banners(main: MainText, roles: list[Role]) -> MainText:
    """On a short page a banner or a spinner's label can outweigh the content, and be chosen in its place."""
    chosen = [
        is_chosen and role is not Role.BANNER for is_chosen, role in zip(main.chosen, roles, strict=True)
    ]
    if any(main.chosen) and set(compress(roles, chosen)) <= {Role.PLACEHOLDER}:
        for wanted in (Role.CONTENT, Role.HEADER, Role.MENU):
            if wanted in roles:
                chosen = [role is wanted for role in roles]
                break
    return main if chosen == main.chosen else main._replace(text=text_of(main.outline, chosen), chosen=chosen)


def _is_ordinary(main: MainText) -> bool:
    """Whether the main text has more text than a header and a footer, and is unlikely to be a banner's."""
    size, blocks = 0, compress(main.blocks, main.chosen)
    if (first := next(blocks, None)) is None:
        return False
    for block in chain([first], blocks):
        # A listing is mostly links, which count for a little, unless they are a menu's.
        size += block.size - block.linked + (0 if block.is_menu else block.linked // 3)
        if size >= _LONGEST_WALL:
            return not (may_be_in_banner(first.element) and may_be_in_banner(block.element))
    if size < _IN_FOOTER + _IN_HEADER or speaks_of_cookies(main.text):
        return False
    return not (may_be_in_banner(first.element) or may_be_in_banner(block.element))


def _roles(main: MainText) -> list[Role]:
    outline, blocks = main.outline, main.blocks
    roles = [Role.CONTENT] * len(blocks)
    unlinked = [0, *accumulate(max(0, block.size - block.linked - block.controls) for block in blocks)]

    def assign(box: Box, role: Role) -> None:
        roles[box.start : box.end] = [role] * (box.end - box.start)

    # Outer boxes come first, so the many inside a menu need no look.
    for box in reversed(outline.boxes):
        is_open = roles[box.start] is Role.CONTENT
        if is_open and (role := _frame_role(box, unlinked[box.end] - unlinked[box.start])):
            assign(box, role)
    for box in outline.boxes:
        if unlinked[box.end] > unlinked[box.start] and is_placeholder_box(box, blocks):
            assign(box, Role.PLACEHOLDER)
    for box in banners_of(outline):
        assign(box, Role.HIDDEN if box.hidden and not any(main.chosen[box.start : box.end]) else Role.BANNER)
    landmarks = outline.body.select("main, [role=main]")
    if len(landmarks) == 1 and not landmarks[0].text.strip():
        # The page says where its content belongs, so links and buttons elsewhere are its menus.
        roles = [
            Role.MENU if role is Role.CONTENT and unlinked[at + 1] - unlinked[at] < block.size / 5 else role
            for at, (role, block) in enumerate(zip(roles, blocks, strict=True))
        ]
    undecided = [at for at, role in enumerate(roles) if role is Role.CONTENT]
    # Among other sentences, one that says "Loading…" is quoted.
    if 0 < len(undecided) <= 4:
        has_root = _has_empty_root(outline, roles)
        for at in undecided:
            block = blocks[at]
            if is_placeholder(block, beside_empty_root=has_root):
                roles[at] = Role.PLACEHOLDER
            elif block.linked == block.size and (block.element.select_one("a[href^='#']") is not None):
                roles[at] = Role.MENU
        rest = [at for at in undecided if roles[at] is Role.CONTENT]
        if (
            Role.PLACEHOLDER in roles
            and len(rest) == 1
            and _is_name(blocks[rest[0]].tag, blocks[rest[0]].size)
        ):
            roles[rest[0]] = Role.PLACEHOLDER if blocks[rest[0]].element.closest(APP_ROOTS) else Role.HEADER
    return roles


def _is_name(tag: str, size: int) -> bool:
    return tag in HEADINGS and size <= _IN_HEADER // 3


def _frame_role(box: Box, unlinked: int) -> Role | None:
    """The role of what a site puts around each of its pages."""
    if box.tag in ("body", "main", "article") or unlinked > _IN_FOOTER:
        return None
    names = box.names.lower()
    if not (box.hidden or box.tag in ("header", "nav", "aside", "footer") or _ANY_NAME.search(names)):
        return None
    if box.tag == "footer" or _FOOTER_NAME.search(names):
        role = Role.MENU
    elif box.hidden and unlinked <= _IN_HIDDEN and not box.element.matches(_ROOTS):
        role = Role.HIDDEN
    elif unlinked > _IN_HEADER:
        return None
    elif box.tag == "nav" or (not unlinked and _MENU_NAME.search(names)):
        role = Role.MENU
    elif box.tag in ("header", "aside") or _HEADER_NAME.search(names):
        role = Role.HEADER if unlinked else Role.MENU
    else:
        return None
    return None if box.element.closest("main, article") or box.element.select_one("main, article") else role


def _is_shell(document: Document, outline: Outline, roles: list[Role]) -> bool:
    """Of a page without content."""
    if not has_drawing_scripts(document) or document.select_one("frameset"):
        return False
    if _has_empty_root(outline, roles):
        return True
    if Role.HEADER in roles:
        return False
    return Role.PLACEHOLDER in roles or Role.MENU not in roles


def _has_empty_root(outline: Outline, roles: list[Role]) -> bool:
    """Whether the element that should hold the content has at most a placeholder in it."""
    shown = [0, *accumulate(role not in (Role.PLACEHOLDER, Role.HIDDEN, Role.BANNER) for role in roles)]
    filled = {box.element for box in outline.boxes if shown[box.end] > shown[box.start]}
    with_text = {box.element for box in outline.boxes}
    roots = outline.body.select(_ROOTS)
    for footer in outline.body.select("footer"):
        before = next((each for each in footer.previous_siblings if isinstance(each, Element)), None)
        if before is not None and before.attr("id") and before.tag == "div":
            roots.append(before)
    return any(
        root not in filled
        and root.tag != "a"
        and (root in with_text or not root.text.strip())
        and not root.closest("nav, header, footer, aside")
        and not shows_media(root)
        for root in roots
    )
