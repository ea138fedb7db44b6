"""Whether a page's links have been followed as far as a request asks. Pure."""

from ....schemas.messages import Request
from ....schemas.policy.walks import follows_links, walk_digest
from ....schemas.state.frontier import Reach, UrlRecord

_MOST_REMEMBERED = 16


def reach_of(request: Request) -> Reach | None:
    return Reach(walk_digest(request), request.depth, not request.parent) if follows_links(request) else None


def covers(done: Reach | None, asked: Reach | None) -> bool:
    """Whether `done` went as far as `asked`. A seed goes further than a link, since it also reads sitemaps."""
    if done is None or asked is None:
        return asked is None
    return (
        done.walk_digest == asked.walk_digest and done.depth >= asked.depth and done.as_seed >= asked.as_seed
    )


def goes_further(record: UrlRecord, request: Request) -> bool:
    """For a URL that is seen: whether this request follows its links or its redirect further than others did."""
    if not (record.cached or record.target) or (asked := reach_of(request)) is None:
        return False
    return not any(covers(done, asked) for done in record.followed)


def with_reach(followed: list[Reach], request: Request) -> list[Reach]:
    if (reach := reach_of(request)) is None:
        return followed
    return [*(each for each in followed if not covers(reach, each)), reach][-_MOST_REMEMBERED:]
