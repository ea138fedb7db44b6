"""Keeps what was erased out of every replay, although the topics still hold it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...schemas.dead_letters import Dead
from ...schemas.errors import MessageError, UrlError
from ...schemas.messages import Fetched, Outcome, Revisit
from ...schemas.output.links import Links
from ...schemas.output.pages import Page
from ...schemas.parsers import Parser
from ...schemas.policy import erased_messages
from ...schemas.policy.erasures import Erasures
from ...schemas.products import Candidate, Item
from ...schemas.state.hosts import Hosts
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode, encode
from ...streams.io.message import Message


def _response_left(response: Fetched | Revisit, erasures: Erasures) -> list[Fetched | Revisit]:
    return [] if erasures.of_url(response.request.url) else [response]


# The rules drop the erased lines of `urls`, and `tallies` names no URL.
_SCREENS: dict[Topic, tuple[type, Callable[[Any, Erasures], list[Any]]]] = {
    Topic.FETCHED: (Fetched, _response_left),
    Topic.REVISITS: (Revisit, _response_left),
    Topic.PAGES: (Page, erased_messages.page_left),
    Topic.CANDIDATES: (Candidate, erased_messages.product_left),
    Topic.ITEMS: (Item, erased_messages.product_left),
    Topic.PARSERS: (Parser, erased_messages.parser_left),
    Topic.OUTCOMES: (Outcome, partial(erased_messages.outcome_left, replayed=True)),
    Topic.LINKS: (Links, erased_messages.links_left),
    Topic.HOSTS: (Hosts, erased_messages.hosts_left),
    Topic.DEAD: (Dead, erased_messages.dead_left),
}


def without_erased(messages: list[Message], erasures: Erasures) -> list[Message]:
    return [left for message in messages for left in _left(message, erasures)] if erasures else messages


def _left(message: Message, erasures: Erasures) -> list[Message]:
    if message.topic not in _SCREENS:
        return [message]
    kind, screen = _SCREENS[message.topic]
    try:
        whole: Any = decode(kind, message.value)
        parts = screen(whole, erasures)
    except (MessageError, UrlError):  # The replay counts it as unusable.
        return [message]
    return [message if part is whole else message._replace(value=encode(part)) for part in parts]
