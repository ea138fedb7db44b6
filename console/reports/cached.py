"""The stored copy of one URL."""

from typing import NamedTuple

from ...infra.store import open_store
from ...infra.store.tables.copies import locate, read_copy
from ...schemas.messages import Fetched
from ...schemas.settings import Settings
from ...schemas.urls import normalise, with_scheme
from ...streams.io.copies import Copies
from ..runtime.services import connected


class CachedResponse(NamedTuple):
    fetched: Fetched
    note: str  # what has happened to the URL since, if that makes the copy doubtful


def cached_response(settings: Settings, url: str) -> CachedResponse:
    """Takes any spelling of the URL, and follows its recorded redirects. Raises UrlError or NotCached."""
    normalise(with_scheme(url.encode(errors="replace").decode()))
    with open_store(settings) as store:
        located = locate(store, settings, url)
    with connected(settings, create=False) as services, Copies(services.settings) as copies:
        return CachedResponse(read_copy(copies, located), located.note)
