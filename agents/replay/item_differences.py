"""What a dry run of the parse stage or of the judge would change in the stored items."""

from collections import Counter

from ...infra.store.tables import products
from ...schemas.products import Candidate
from ..content.item_keys import ItemKeys
from .context import Difference, Findings, ReplayContext


def differences(context: ReplayContext, found: list[Candidate], names: tuple[str, ...]) -> Findings:
    """Compares the fields in `names`. A blank changes nothing, since the last good value is kept."""
    readings = [each for each in found if not each.answers]
    found = context.ask(lambda store: ItemKeys(store, readings).found)
    stored = context.ask(lambda store: products.stored(store, found))
    findings = Findings(Counter(selected=len(found)), [])
    for new in found:
        old = stored.get((new.site, new.key))
        if old and old.fetched_at > new.fetched_at:
            findings.counts["superseded"] += 1
            continue
        pairs = ((name, getattr(old, name, None), getattr(new, name)) for name in names if old)
        lines = [
            f"{name}: {str(was)[:60]} -> {str(now)[:60]}" for name, was, now in pairs if now and was != now
        ]
        findings.counts["new" if not old else "changed" if lines else "same"] += 1
        if lines or not old:
            findings.differences.append(Difference(new.url, lines or [f"a new item: {new.name[:60]!r}"]))
    return findings
