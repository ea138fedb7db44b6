"""A parser while it is being edited. It lives in the studio's form, so the server keeps nothing."""

from collections.abc import Mapping
from typing import cast, get_args

import msgspec
from msgspec import Struct

from ...agents.parse.worker_messages import Body
from ...schemas.errors import InputError
from ...schemas.parsers import Field, Layout, Parser, Selector, Shop, Type
from ...schemas.products import STANDARD
from ...schemas.settings import DAY
from ..shops.parser_worker import ParserWorker

REFRESHES = {"never": 0.0, "every 6 hours": DAY / 4, "daily": DAY, "every 3 days": 3 * DAY, "weekly": 7 * DAY}
_KINDS = ("xpath", "css", "json")


class Draft(Struct):
    parser: Parser
    layout_number: int = 0
    url: str = ""  # the product page in view
    listing: str = ""
    examples: dict[str, dict[str, str]] = {}  # by field and URL

    @classmethod
    def of(cls, text: str) -> "Draft":
        try:
            draft = msgspec.json.decode(text, type=cls)
            draft.layout  # noqa: B018
        except (msgspec.MsgspecError, IndexError):
            raise InputError("The form is damaged. Open the studio again.") from None
        return draft

    @property
    def layout(self) -> Layout:
        return self.parser.layouts[self.layout_number]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*STANDARD, *self.layout.fields]))

    def take_edits(self, form: Mapping[str, str]) -> None:
        """What was written by hand: selectors, types, requests, patterns for URLs, and the shop's settings."""
        for name in self.names:
            old = self.layout.fields.pop(name, Field())
            kind = form.get(f"type:{name}", old.type)
            new = Field(
                type=cast(Type, kind) if kind in get_args(Type) else old.type,
                selectors=_selectors(form, name, old),
                request=form.get(f"note:{name}", "").strip()[:2000] if form.get(f"ask:{name}") else None,
            )
            if new.selectors or new.request is not None or name not in STANDARD:
                self.layout.fields[name] = new
        if name := form.get("new_field", "").strip():
            self.layout.fields.setdefault(name, Field())
        self.layout.urls = tuple(form.get("urls", "").split())
        shop = self.parser.shop or Shop(home="")
        shop.home, shop.refresh = (
            form.get("home", "").strip(),
            REFRESHES.get(form.get("refresh", ""), shop.refresh),
        )
        self.parser.shop = shop if shop.home else None

    def teach(
        self,
        bench: ParserWorker,
        name: str,
        pages: list[Body],
        *,
        value: str = "",
        element: int | None = None,
    ) -> None:
        """The first page is the one in view. What was taught on the others must still hold."""
        known = self.examples.get(name, {})
        examples = [(each, known[each.url]) for each in pages[1:] if each.url in known]
        old = self.layout.fields.get(name, Field())
        if element is not None:
            field, value = bench.call("picked", name, pages[0], element, examples, pages[1:])
        elif value:
            kind = bench.call("kind_of", name)
            field, missed = bench.call("taught", name, [(pages[0], value), *examples], pages[1:], kind)
            field = Field() if 0 in missed else field
        else:  # back to the automatic reading
            self.examples.pop(name, None)
            self.layout.fields.pop(name, None)
            return
        if not field.selectors:
            raise InputError("That value is not on this page. Type it as the page shows it, or click on it.")
        field.request = old.request
        self.layout.fields[name] = field
        self.examples[name] = known | {pages[0].url: value} if value else {}


def _selectors(form: Mapping[str, str], name: str, old: Field) -> list[Selector]:
    selectors = []
    for number in range(min(10, len(old.selectors) + 1)):
        kind, text = (form.get(f"{part}:{name}:{number}", "").strip() for part in ("kind", "path"))
        if text and kind in _KINDS:
            attribute = old.selectors[number].attribute if number < len(old.selectors) else ""
            pattern = form.get(f"pattern:{name}:{number}", "")
            selectors.append(Selector(**{kind: text}, attribute=attribute, pattern=pattern))
    return selectors
