"""A simulated web on loopback, for tests, benchmarks and the demo: many hosts and a log of every request."""

from .audit import peak_concurrency, violations
from .behaviours import Article, Bytes, Catalogue, CookieGate, Hang, Redirect, Sequence, Slow, Status, Text
from .exchange import Behaviour, Hit
from .hostile import (
    BinaryAsHtml,
    Bomb,
    Disconnect,
    Drip,
    Endless,
    HugeHeaders,
    ManyLinks,
    MetaRefresh,
    NestedTags,
    OddContentEncoding,
    RedirectLoop,
    ResetMidBody,
    ScriptOnly,
    WrongLength,
)
from .hosts import Host, Tls
from .web import SimWeb

__all__ = [
    "Article",
    "Behaviour",
    "BinaryAsHtml",
    "Bomb",
    "Bytes",
    "Catalogue",
    "CookieGate",
    "Disconnect",
    "Drip",
    "Endless",
    "Hang",
    "Hit",
    "Host",
    "HugeHeaders",
    "ManyLinks",
    "MetaRefresh",
    "NestedTags",
    "OddContentEncoding",
    "Redirect",
    "RedirectLoop",
    "ResetMidBody",
    "ScriptOnly",
    "Sequence",
    "SimWeb",
    "Slow",
    "Status",
    "Text",
    "Tls",
    "WrongLength",
    "peak_concurrency",
    "violations",
]
