"""An erasure: the order to remove all that is stored of a site, a host or a URL, and to drop it from then on."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import blake2b
from typing import Literal

from msgspec import Struct

from ..messages import FORMAT
from ..urls import dedup_key, host_of, origin_of, site_of, try_normalise
from .parameters import Names, without
from .rules import SESSION_PARAMETERS, TRACKING_PARAMETERS, Rule

ERASURE = b"erasure/"  # then the erasure's id, on `control`
ERASED = "erased"  # the reason with which its URLs are dropped
ERASED_RULE = Rule(id="default-erased", action="drop", note="it has been erased")

Extent = Literal["site", "host", "url"]

_IDLE_PARAMETERS = Names((*TRACKING_PARAMETERS, *SESSION_PARAMETERS))
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;?#]*", re.IGNORECASE)


class Erasure(Struct, frozen=True, kw_only=True):
    """On `control`, and in the database. It is never lifted."""

    v: int = FORMAT
    extent: Extent
    name: str  # a site, a host, or a normalised URL
    at: datetime

    @property
    def host(self) -> str:
        """For a site, the host that all of its others are under."""
        return host_of(self.name) if self.extent == "url" else self.name

    @property
    def id(self) -> str:
        name = page_identity(self.name) if self.extent == "url" else self.name
        return blake2b(f"{self.extent} {name}".encode(), digest_size=12).hexdigest()


def page_identity(url: str) -> str:
    """The same for all spellings of a normalised URL, over http or https, with tracking parameters or without."""
    origin, host = origin_of(url), host_of(url)
    port = origin.partition(host)[2].lstrip(".")
    target = _SESSION_IN_PATH.sub("", url[len(origin) :])
    return host + port + dedup_key(without(target, lambda name, _: name in _IDLE_PARAMETERS))


class Erasures:
    """Those in force, indexed. It is false while there are none."""

    def __init__(self, erasures: Iterable[Erasure] = ()) -> None:
        self.by_id: dict[str, Erasure] = {}
        self._sites: dict[str, Erasure] = {}
        self._hosts: dict[str, Erasure] = {}
        self._pages: dict[str, dict[str, Erasure]] = {}  # by host and `page_identity`
        for erasure in erasures:
            self.add(erasure)

    def __len__(self) -> int:
        return len(self.by_id)

    def __iter__(self) -> Iterator[Erasure]:
        return iter(list(self.by_id.values()))

    def add(self, erasure: Erasure) -> bool:
        """Whether it is new. Raises UrlError if its URL is none."""
        if erasure.id in self.by_id:
            return False
        if erasure.extent == "url":
            self._pages.setdefault(erasure.host, {})[page_identity(erasure.name)] = erasure
        else:
            (self._sites if erasure.extent == "site" else self._hosts)[erasure.name] = erasure
        self.by_id[erasure.id] = erasure
        return True

    def of_site(self, site: str) -> Erasure | None:
        return self._sites.get(site)

    def of_host(self, host: str) -> Erasure | None:
        """The one that covers the whole host. A hosted shop under a site's domain is a site of its own."""
        return self._hosts.get(host) or (self._sites.get(site_of(host)) if self._sites else None)

    def of_url(self, url: str) -> Erasure | None:
        """The one that covers a normalised URL."""
        if not self.by_id:
            return None
        pages = self._pages.get(host := host_of(url))
        return self.of_host(host) or (pages.get(page_identity(url)) if pages else None)

    def of_text(self, text: str) -> Erasure | None:
        """As `of_url`, for a URL as anyone wrote it."""
        url = self.by_id and try_normalise(text, keep_route=True)
        return self.of_url(url) if url else None
