"""A URL's query parameters, taken out without respelling the rest, and the shape of its path."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import unquote_plus

from ..urls import target_of, without_route

# A segment that looks like an id or a slug, as against a word such as `search`.
_VARYING = re.compile(r"[0-9%]|[-_].*[-_]|^.{24}")


@lru_cache(maxsize=4096)
def _decoded(text: str) -> str:
    return unquote_plus(text, errors="backslashreplace")


def parameters_of(url: str) -> list[tuple[str, str]]:
    """Names are decoded. Values stay as written."""
    parts = (part.partition("=") for part in without_route(url).partition("?")[2].split("&") if part)
    return [(_decoded(name), value) for name, _, value in parts]


def without(url: str, unwanted: Callable[[str, str], object]) -> str:
    """The same string if nothing is unwanted."""
    document, mark, route = url.partition("#")
    front, _, query = document.partition("?")
    parts = [part for part in query.split("&") if part]
    kept = [part for part, pair in zip(parts, parameters_of(url), strict=True) if not unwanted(*pair)]
    if len(kept) == len(parts):
        return url
    return (f"{front}?{'&'.join(kept)}" if kept else front) + mark + route


def shape_of(url: str) -> str:
    """The path, with * for each id or slug: `/item/*`. Pages of one shape tend to come from one handler."""
    segments = target_of(url).partition("?")[0].split("/")
    return "/".join("*" if _VARYING.search(segment) else segment for segment in segments)[:200]


class Names:
    """Parameter names in any case, each of which may end in *."""

    def __init__(self, names: Iterable[str]) -> None:
        names = [name.lower() for name in names]
        self._whole = {name for name in names if not name.endswith("*")}
        self._starts = tuple(name[:-1] for name in names if name.endswith("*"))

    def __contains__(self, name: str) -> bool:
        name = name.lower()
        return name in self._whole or name.startswith(self._starts)
