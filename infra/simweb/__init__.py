"""A simulated web on loopback, for tests, benchmarks and the demo: many hosts and a log of every request."""

from .audit import peak_concurrency, violations
from .behaviours import (
    Article,
    Bytes,
    Catalogue,
    CookieGate,
    Hang,
    Redirect,
    Sequence,
    Slow,
    Status,
    Text,
    Validated,
)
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
from .shops import Shop
from .sites import Calendar, Facets, Maze, Pager, Tree, linking
from .web import SimWeb
