"""What a URL's record remembers of its rendered document, which may be reported before or after any fetch ends."""

from msgspec.structs import replace

from ....schemas.admitted import Rendered
from ....schemas.messages import Copy, Purpose, Request, Revisit
from ....schemas.settings import DAY
from ....schemas.state.frontier import Cached, RenderedCopy, UrlRecord
from ....schemas.urls import fingerprint
from ..queue.state import State, size_of

_MOST_MISSES = 3  # A render can fail, or be late, so one miss does not show that the page no longer needs it.
_MOST_WALKS = 8
_LARGEST_WALK = 4096


def rendered_copy(record: UrlRecord) -> Copy | None:
    """The rendered document of the URL's present copy."""
    cached, rendered = record.cached, record.rendered
    return rendered.copy if cached and rendered and rendered.plain_id == cached.copy.fetch_id else None


def note_rendered(state: State, news: Rendered) -> list[Revisit]:
    """Returns the revisits for the walks that have had only the plain copy's links. Safe to repeat."""
    key = fingerprint(news.url)
    record = state.url(key)
    if record is None or (record.rendered and record.rendered.copy.at > news.copy.at):
        return []
    record = replace(record, rendered=RenderedCopy(plain_id=news.plain_id, copy=news.copy))
    state.put_url(key, record)
    walks = record.early_walks if rendered_copy(record) else []
    return [Revisit(request=request, copy=news.copy) for request in walks]


def jobs_revisits(state: State, news: Rendered) -> list[Revisit]:
    """The same for jobs' walks, which are found by an index. So call it once `note_rendered` has been applied."""
    key = fingerprint(news.url)
    record = state.url(key)
    if record is None or record.cached is None or rendered_copy(record) != news.copy:
        return []
    stored_at = record.cached.copy.at.timestamp()
    records = (state.url(each) for each in state.waiters.job_records(key) if each != key)
    walks = (request for own in records if own and own.seen_at >= stored_at for request in own.early_walks)
    return [Revisit(request=request, copy=news.copy) for request in walks]


def early_walks(record: UrlRecord, request: Request, now: float) -> list[Request]:
    """The record's list, once this request has followed the links of a copy that may yet be rendered."""
    cached = record.cached
    if not cached or cached.purpose is not Purpose.PAGE or now > cached.copy.at.timestamp() + DAY:
        return []
    if rendered_copy(record) or size_of(request) > _LARGEST_WALK:
        return record.early_walks
    return [*record.early_walks, replace(request, cookies=[])][-_MOST_WALKS:]


def after_storing(rendered: RenderedCopy | None, stored: Cached) -> RenderedCopy | None:
    """A URL stops counting as rendered once several of its copies in a row have not been."""
    if rendered is None or rendered.plain_id == stored.copy.fetch_id:
        return rendered
    return replace(rendered, misses=rendered.misses + 1) if rendered.misses < _MOST_MISSES else None
