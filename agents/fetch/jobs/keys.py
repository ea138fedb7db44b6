"""Which record a request is queued in. Pure.

A URL's main record holds the answer that everyone shares, and queues the requests that have no job. A job has a
record of its own for each of its URLs, which queues its requests and then remembers what the job was given.
"""

from hashlib import blake2b

from ....schemas.messages import Purpose, Request


def lane_of(request: Request) -> str:
    """The job in whose lane it is queued. Every job may be waiting for an asset or a robots.txt, so they have none."""
    return request.job and ("" if request.purpose in (Purpose.ASSET, Purpose.ROBOTS) else request.job)


def lane_key(job: str, main_key: bytes) -> bytes:
    """The key of the record that queues a URL in that lane."""
    return blake2b(main_key + job.encode(), digest_size=16, person=b"job").digest() if job else main_key


def is_owed_ending(request: Request) -> bool:
    """Whether the sink makes a row of how it ends."""
    return request.is_submitted or (bool(request.job) and request.purpose is Purpose.PAGE)
