"""Facts that are also spelt out in a request's id or a dead letter's reason.

Code reads the messages' fields instead. Older messages and ClickHouse's rows lack those fields, so decoding fills
them in from the text, with the functions here.
"""

import re

PROBE = "probe-"  # starts the id of a request that the learner makes
RECRAWL = "recrawl-"  # starts the id of a request that a recrawl schedule makes
LOST = "LOST:"  # starts the reason of a dead letter that reports deleted messages


def is_probe(request_id: str) -> bool:
    return request_id.startswith(PROBE)


def is_scheduled(request_id: str, chain: list[str]) -> bool:
    """A redirect's target keeps the start of the id, but the schedule did not ask for it."""
    return request_id.startswith(RECRAWL) and not chain


def fetch_in(outcome_id: str, request_id: str, outcome: str) -> str:
    """The id of an outcome that comes of reading a stored response goes on with the id of that response."""
    start = f"{request_id}:{outcome}:"
    return outcome_id.removeprefix(start).partition(":")[0] if outcome_id.startswith(start) else ""


def loss_reason(count: int, topic: str, partition: int, stage: str) -> str:
    return (
        f"{LOST} retention deleted {count:,} messages of {topic}[{partition}] before the {stage} stage "
        "read them. Raise the retention, or keep the stage running"
    )


def lost_count(reason: str) -> int:
    """The count in a `loss_reason`, and 0 for any other reason."""
    if not reason.startswith(LOST):
        return 0
    figure = re.search(r"\d[\d,]*", reason)
    return int(figure[0].replace(",", "")) if figure else 1
