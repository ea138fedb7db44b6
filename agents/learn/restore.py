"""Undoes a rule: submits again, as it first came, a request that the rule dropped or changed."""

from hashlib import blake2b
from typing import Any

from ...schemas.messages import Lineage, Submission
from ...schemas.onward import anew


def restored(row: dict[str, Any]) -> Submission:
    """From a row of `rule_rows`. Its id follows from the row, so sending it twice counts once."""
    id = blake2b(f"{row['rule']} {row['request_id']}".encode(), digest_size=12).hexdigest()
    lineage = Lineage(submitted=row["submitted_url"])
    plain = Submission(
        url=row["url"], priority=row["priority"], depth=row["depth"], meta=row["meta"], tidecrawl=lineage
    )
    return anew(row["again"], plain, f"again-{id}")
