"""Pages from WARC files. They took no request, so they count in no rate and teach the learner nothing."""

from ...infra.store import Store
from ...infra.store.engines.statement import time_text
from ...schemas.messages import Outcome, Page, Result
from . import rows


def write(store: Store, pages: list[Page], outcomes: list[Outcome]) -> None:
    """Call it before the batch's other rows are written: retention spares an old row only once it is noted."""
    imported = [page for page in pages if page.imported]
    times = {(page.fetched_at, page.extracted_at) for page in imported}
    times |= {(each.copy.at, each.at) for each in outcomes if each.copy and each.outcome is Result.IMPORTED}
    store.insert(
        "import_rows",
        [{"captured_at": time_text(captured)[:19], "imported_at": time_text(at)} for captured, at in times],
    )
    store.insert("page_rows", [rows.page_row(page) for page in imported])
