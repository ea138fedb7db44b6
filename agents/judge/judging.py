"""Makes an item of a candidate. It passes each through, with the first of its pictures."""

from datetime import UTC, datetime

from msgspec.structs import asdict

from ...schemas.products import Candidate, Item

VERSION = "pass-through"


def judge(candidate: Candidate) -> Item:
    image = next(iter(candidate.images), "")
    return Item(**asdict(candidate), judged_at=datetime.now(UTC), judge=VERSION, image=image)
