"""What travels on `admitted`: the work and the news for one frontier partition."""

from msgspec import Struct

from .messages import FORMAT, Copy, Request


class Login(Struct, kw_only=True):
    """The credentials of a submitted URL, on their way to the frontier."""

    name: str
    credentials: str  # `user:password`, percent-encoded


class RobotsAnswer(Struct, kw_only=True, omit_defaults=True):
    """How a request for an origin's robots.txt ended, on whichever host its redirects led to."""

    origin: str
    at: float
    status: int = 0
    error: str = ""
    detail: str = ""
    body: bytes = b""


class Gap(Struct, kw_only=True, frozen=True):
    """Offsets of one partition of `fetched` that retention deleted before a stage had read them."""

    partition: int
    start: int
    end: int  # the first that was not deleted


class Rendered(Struct, kw_only=True, frozen=True):
    """A URL's response was rendered, so its content can change while its bytes do not."""

    url: str
    plain_id: str
    copy: Copy  # of the rendered document


class Admitted(Struct, kw_only=True):
    """On `admitted`: work for the owner of one partition."""

    v: int = FORMAT
    requests: list[Request] = []
    robots: list[RobotsAnswer] = []
    uncounted: list[Request] = []  # links that their seed's partition counts against `max_pages`
    forget: list[str] = []  # URLs whose redirect led to a failure, and so no longer count as seen
    logins: list[Login] = []
    lost: list[Gap] = []  # URLs whose copies stood there are fetched again
    wake: dict[str, float] = {}  # hosts whose waits the operator has ended, and when
    rendered: list[Rendered] = []
