"""What the browser and its caller say to each other."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["script", "stylesheet", "data", "frame"]
Reason = Literal["render_deadline", "render_memory", "render_crashed", "render_failed"]


@dataclass(frozen=True)
class Ask:
    """A request that a page makes. Header names are in lower case."""

    url: str
    method: str
    headers: dict[str, str]
    body: bytes
    kind: Kind


@dataclass(frozen=True)
class Answer:
    """A response after its redirects, with any Content-Encoding undone."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes
    final_url: str


Answerer = Callable[[Ask], Awaitable[Answer | None]]


@dataclass(frozen=True)
class Drawn:
    html: str
    redirect: str = ""
    """Where a script sent the page. If it is set, `html` is empty."""
    requests: int = 0
    """How many requests the caller was asked to answer."""
    cpu_seconds: float = 0.0
    """The CPU time of the page's own process."""
    denied: tuple[str, ...] = ()
    """What the page needed and the caller never heard of: each is a URL, a colon and the cause."""


class RenderError(Exception):
    """The page gave no document."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason: Reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"
