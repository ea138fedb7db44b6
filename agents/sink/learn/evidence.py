"""Which parameters do not change the pages of one shape of path on one host. Pure.

Two pages are the same only if their text, links and products are. A parameter is learned when several distinct pages
were each the same under two of its values, some were the same without it, and no two fetches that differ in it alone
gave different content. Until many values have been seen to change nothing, only those that have are stripped:
`lang=de` may fall back to English where `lang=ja` does not.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from ....infra.store.tables.learner_evidence import Sighting
from ....schemas.policy.parameters import parameters_of, without
from ....schemas.policy.rules import Learned, Standing, learned_id
from ....schemas.settings import DAY
from ....schemas.urls import dedup_key

_PAGES = 4
_PAGES_IF_CANONICAL_AGREES = 3
_PAGES_IF_CANONICAL_OBJECTS = 8
_PAGES_WITHOUT_IT = 2
_MANY_VALUES = 8
_SHORTEST_TEXT = 40
_SAME_TIME = 3600.0  # fetches further apart may differ because the page itself changed
_RELEARN_AFTER = 7 * DAY
_MOST_PROBES = 10
_NO_REAL_PAGE = re.compile(
    r"\b(40[134]|50[03]|not found|error|log ?in|sign ?in|sold ?out|out of stock|unavailable|maintenance|no results)\b"
    r"|見つかりません|エラー|ログイン|売り?切れ|完売|在庫切れ|販売終了|メンテナンス",
    re.IGNORECASE,
)


class Probe(NamedTuple):
    """A URL to fetch for comparison with a sighting."""

    url: str
    against: Sighting


class Findings(NamedTuple):
    changes: list[Learned]
    probes: list[Probe]


def are_same(one: Sighting, other: Sighting) -> bool:
    """As far as is known: the links of one of them may not have been read."""
    unknown = not (one.link_digests and other.link_digests)
    return one.signature == other.signature and (
        unknown or not {*one.link_digests}.isdisjoint(other.link_digests)
    )


def _is_comparable(sighting: Sighting) -> bool:
    return bool(sighting.link_digests) or not sighting.signature


def _bare(url: str, names: Collection[str]) -> str:
    return without(url, lambda name, _: name in names)


def _value(sighting: Sighting, name: str) -> str | None:
    values = [value for key, value in parameters_of(sighting.url) if key == name]
    return "&".join(values) if values else None


def _grouped(sightings: Iterable[Sighting], names: Collection[str]) -> list[list[Sighting]]:
    """By the page that each would be if those parameters changed nothing."""
    groups = defaultdict(list)
    for each in sightings:
        groups[dedup_key(_bare(each.url, names))].append(each)
    return list(groups.values())


def _conflicts(group: list[Sighting], within: float) -> Iterator[tuple[Sighting, Sighting]]:
    if len({(each.signature, each.link_digests) for each in group}) > 1:
        for one, other in combinations(group[:30], 2):
            # A URL that fails only with the parameter hides no page.
            lost = min(one, other, key=lambda each: bool(each.signature))
            harmless = not lost.signature and len(lost.url) >= max(len(one.url), len(other.url))
            if not are_same(one, other) and abs(one.at - other.at) < within and not harmless:
                yield one, other


def _contradicted(
    sightings: list[Sighting], names: set[str], within: float
) -> dict[str, tuple[Sighting, Sighting]]:
    """Of these parameters, those that may be why two fetches differed, each with the two."""
    blamed: dict[str, tuple[Sighting, Sighting]] = {}
    pairs = [
        ({name for name in names if _value(one, name) != _value(other, name)}, (one, other))
        for group in _grouped(sightings, names)
        for one, other in _conflicts(group, within)
    ]
    for differing, both in sorted(pairs, key=lambda pair: len(pair[0])):
        if differing.isdisjoint(blamed):  # else one that is known to matter explains it
            blamed |= dict.fromkeys(differing, both)
    return blamed


def _real(sightings: list[Sighting]) -> list[Sighting]:
    """Without error, login and sold-out pages, which look alike whatever is asked for."""
    paths = defaultdict(set)
    for each in sightings:
        paths[each.signature].add(each.url.partition("?")[0])
    return [
        each
        for each in sightings
        if each.link_digests
        and each.characters >= _SHORTEST_TEXT
        and len(paths[each.signature]) < 3
        and not _NO_REAL_PAGE.search(each.title)
    ]


def _agreeing(real: list[Sighting]) -> dict[str, list[list[Sighting]]]:
    """For each parameter, the pages that were the same under more than one of its values."""
    pages = defaultdict(list)
    first_digests: dict[tuple[str, str, str], str] = {}
    for each in real:
        text = each.signature, each.url.partition("?")[0]
        # A sighting joins the page with which it shares any digest.
        known = (first_digests.get((*text, digest)) for digest in each.link_digests)
        first = next(filter(None, known), each.link_digests[0])
        first_digests |= {(*text, digest): first for digest in each.link_digests}
        pages[*text, first].append(each)
    found = defaultdict(list)
    for page in (page for page in pages.values() if len(page) > 1):
        for name in {name for each in page for name, _ in parameters_of(each.url)}:
            if len({_value(each, name) for each in page}) > 1:
                found[name].append(page)
    return found


def _canonical_votes(pages: list[list[Sighting]], name: str) -> int:
    """+1 for each page whose rel=canonical leaves the parameter out, and -1 for each that keeps it."""
    votes = 0
    for page in pages:
        each = next(each for each in page if _value(each, name) is not None)
        if each.canonical_url.partition("?")[0] == each.url.partition("?")[0]:
            votes += -1 if name in dict(parameters_of(each.canonical_url)) else 1
    return votes


def _values(pages: list[list[Sighting]], name: str) -> tuple[str, ...]:
    """The values that are safe to strip; none for any."""
    seen = {value for page in pages for each in page if (value := _value(each, name)) is not None}
    return () if len(seen) >= _MANY_VALUES else tuple(sorted(seen))


def weigh(host: str, shape: str, seen: list[Sighting], known: Mapping[str, Learned], now: float) -> Findings:
    """`seen` is newest first."""
    first_seen = {dedup_key(each.url): each.at for each in seen}
    seen = list({dedup_key(each.url): each for each in reversed(seen)}.values())[::-1]
    in_force = {name for name, each in known.items() if each.in_force}
    barred = {
        name
        for name, each in known.items()
        if each.standing is Standing.VETOED
        or (each.standing is Standing.WITHDRAWN and now < each.at + _RELEARN_AFTER)
    }
    # A value that is not stripped is free to matter.
    stripped = [each for each in seen if all(_is_stripped(each, known[name]) for name in in_force)]
    changes, confirmations = [], []
    for name, pair in _contradicted(stripped, in_force, _SAME_TIME).items():
        older, newer = sorted(pair, key=lambda each: each.at)
        if known[name].standing is not Standing.LEARNED:
            continue
        # The page itself may have changed in between, unless one URL was fetched on both sides of the other.
        if first_seen[dedup_key(newer.url)] < older.at:
            urls = older.url, newer.url
            changes.append(replace(known[name], standing=Standing.WITHDRAWN, at=now, contradiction=urls))
        else:
            confirmations.append(Probe(older.url, newer))
    if changes or confirmations:
        return Findings(changes, confirmations)
    agreeing = _agreeing(_real(seen))
    candidates = ({name for name, pages in agreeing.items() if len(pages) > 1} - barred) | in_force
    # Any difference stops learning, though only a prompt one withdraws what is learned.
    candidates -= _contradicted(seen, candidates, float("inf")).keys()
    sampled = {name for name in in_force if known[name].standing is Standing.LEARNED}
    probes = list(_missing_twins(stripped, in_force, sampled)) if sampled else []
    for name in sorted(candidates & agreeing.keys()):
        pages, votes = agreeing[name], _canonical_votes(agreeing[name], name)
        if name in in_force:
            old, seen_values = known[name], _values(pages, name)
            if old.values and not (seen_values and set(seen_values) <= set(old.values)):
                values = seen_values and tuple(sorted({*seen_values, *old.values}))
                changes.append(replace(old, values=values, pages=len(pages)))
            continue
        needed = _PAGES_IF_CANONICAL_AGREES if votes > 0 else _PAGES_IF_CANONICAL_OBJECTS if votes else _PAGES
        if len(pages) < needed:
            continue
        untried = [page for page in pages if all(_value(each, name) is not None for each in page)]
        if len(pages) - len(untried) < _PAGES_WITHOUT_IT:
            probes += [
                Probe(_bare(page[0].url, candidates), page[0]) for page in untried[-_PAGES_WITHOUT_IT - 1 :]
            ]
            continue
        changes.append(
            Learned(
                id=learned_id(host, shape, name),
                host=host,
                shape=shape,
                parameter=name,
                values=_values(pages, name),
                standing=Standing.LEARNED,
                at=now,
                pages=len(pages),
                links_compared=True,
                canonical=max(votes, 0),
                examples=tuple(_example(page, name) for page in pages[:5]),
            )
        )
    tried = {dedup_key(each.url) for each in seen if now - each.at < _SAME_TIME and _is_comparable(each)}
    wanted = {probe.url: probe for probe in probes if dedup_key(probe.url) not in tried}
    return Findings(changes, list(wanted.values())[:_MOST_PROBES])


def _is_stripped(sighting: Sighting, learned: Learned) -> bool:
    return not learned.values or _value(sighting, learned.parameter) in (None, *learned.values)


def _missing_twins(sightings: list[Sighting], in_force: set[str], sampled: set[str]) -> Iterator[Probe]:
    """A sample proves nothing until the same URL has been fetched without the parameter, at about the same time."""
    for group in _grouped(sightings, in_force):
        newest = group[0]
        is_sample = newest.signature and any(_value(newest, name) is not None for name in sampled)
        twins = (each for each in group[1:] if _is_comparable(each))
        if is_sample and not any(newest.at - each.at < _SAME_TIME for each in twins):
            yield Probe(_bare(newest.url, in_force), newest)


def _example(page: list[Sighting], name: str) -> tuple[str, str]:
    return page[0].url, next(each.url for each in page if _value(each, name) != _value(page[0], name))
