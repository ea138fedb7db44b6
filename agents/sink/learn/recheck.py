"""Checks a rule that was learned from text alone, by comparing its examples with and without its parameter. Pure."""

from collections.abc import Collection

from msgspec.structs import replace

from ....infra.store.tables.learner_evidence import Sighting
from ....schemas.credentials import without_credentials
from ....schemas.policy.parameters import without
from ....schemas.policy.rules import Learned, Standing
from ....schemas.urls import dedup_key
from .evidence import Findings, Probe, are_same

_EXAMPLES = 4
_AGREEING_PAGES = 2


def needs_recheck(rule: Learned) -> bool:
    return rule.standing is Standing.LEARNED and not rule.links_compared


def compared_urls(rule: Learned) -> list[tuple[str, str]]:
    """Each example that has the parameter, with the same URL without it."""
    urls = [without_credentials(url) for pair in rule.examples[:_EXAMPLES] for url in pair]
    pairs = [(url, without(url, lambda name, _: name == rule.parameter)) for url in urls]
    return [(url, bare) for url, bare in pairs if url != bare]


def recheck(rule: Learned, seen: list[Sighting], failed: Collection[str], now: float) -> Findings:
    """`seen` is newest first. `failed` holds the dedup keys of URLs that were asked for and gave no page.

    A rule that cannot be confirmed is withdrawn, since that costs only requests.
    """
    newest = {dedup_key(each.url): each for each in reversed(seen) if each.link_digests}
    withdrawn = replace(rule, standing=Standing.WITHDRAWN, at=now)
    agreeing: set[str] = set()
    missing: dict[str, Probe] = {}
    for url, bare in compared_urls(rule):
        one, other = newest.get(dedup_key(url)), newest.get(dedup_key(bare))
        if one and other:
            if not are_same(one, other):
                return Findings([replace(withdrawn, contradiction=(url, bare))], [])
            agreeing.add(bare)
        elif dedup_key(url) not in failed and dedup_key(bare) not in failed:
            # The id is the same all day, so that a restart does not ask twice.
            against = Sighting(url, "", fetch_id=f"{rule.id}-{now // 86400:.0f}")
            missing |= {each: Probe(each, against) for each in (url, bare) if dedup_key(each) not in newest}
    if missing:
        return Findings([], list(missing.values()))
    if len(agreeing) < _AGREEING_PAGES:
        return Findings([withdrawn], [])
    return Findings([replace(rule, links_compared=True)], [])
