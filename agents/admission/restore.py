"""Undoes a rule: submits again, as it first came, a request that the rule dropped or changed."""

from hashlib import blake2b
from typing import Any

import msgspec

from ...schemas.messages import Submission
from ...schemas.policy.resubmission import Asked, resubmission


def restored(row: dict[str, Any]) -> Submission:
    """`row` is from `rule_rows`. The request's id follows from it, so sending it twice counts once."""
    id = blake2b(f"{row['rule']} {row['request_id']}".encode(), digest_size=12).hexdigest()
    return resubmission(msgspec.convert(row, Asked), row["url"], id=f"again-{id}")
