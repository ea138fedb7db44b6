"""Which responses go to the browser."""

from ...schemas.messages import Fetched
from ...schemas.policy.rulebook import Rulebook
from ...schemas.rendering import Why
from ...schemas.settings import Settings
from .text.results import Need


def why_render(fetched: Fetched, need: Need, settings: Settings, book: Rulebook) -> Why | None:
    """An import makes no request, and a browser would make some."""
    if need is Need.NOT_HTML or fetched.rendered_from or fetched.imported:
        return None
    mode = book.render_mode(fetched.request.url) or settings.render.mode
    if mode == "auto":
        return {Need.SHELL: Why.SHELL, Need.SUSPECT: Why.SUSPECT}.get(need)
    return Why.FORCED if mode == "always" else None
