"""The stored copy of one URL."""

from ...infra.store import open_store
from ...infra.store.tables.copies import as_rendered, locate, read_copy
from ...schemas.messages import Fetched
from ...schemas.settings import Settings
from ...schemas.urls import normalise, with_scheme
from ...streams.io.lookup import Copies
from ..runtime.services import connected


def cached_response(settings: Settings, url: str, *, plain: bool = False) -> tuple[Fetched, str]:
    """The copy, and a note if what has happened to the URL since makes it doubtful.

    Takes any spelling of the URL, and follows its recorded redirects. It is the rendered document if there is one,
    unless `plain`. Raises UrlError or NotCached.
    """
    normalise(with_scheme(url.encode(errors="replace").decode()))
    with open_store(settings) as store:
        located = locate(store, settings, url)
        located = located if plain else as_rendered(store, located)
    with connected(settings) as services, Copies(services.settings) as copies:
        return read_copy(copies, located), located.note
