"""Sends requests to the frontier partitions that are to take them in."""

from collections import defaultdict
from collections.abc import Iterator

from ...schemas.admitted import Admitted
from ...schemas.messages import Purpose, Request
from ...schemas.settings import Settings
from ...schemas.urls import domain_of, host_of
from ...streams.admin.topics import Topic, partition_of
from ...streams.io.codecs import encode
from ...streams.io.outbox import Parcel

_REQUESTS_A_MESSAGE = 100
_BYTES_A_MESSAGE = 60_000


def send_admitted(
    settings: Settings, parcel: Parcel, requests: list[Request], *, counted: bool = False
) -> None:
    """A link under a cap of pages goes to its seed's partition first, unless it has been `counted` there.

    Domains of one partition share messages. The first one's name is the key, which hashes there too.
    """
    groups: dict[tuple[int, str], list[Request]] = defaultdict(list)
    keys = {}
    for request in requests:
        detour = not counted and _is_capped(request)
        domain = domain_of(host_of(request.seed if detour else request.url))
        group = partition_of(domain, settings.kafka.partitions), "uncounted" if detour else "requests"
        groups[group].append(request)
        if group not in keys:
            keys[group] = domain.encode()
    for (partition, field), waiting in groups.items():
        for start in range(0, len(waiting), _REQUESTS_A_MESSAGE):
            for value in _pack(field, waiting[start : start + _REQUESTS_A_MESSAGE]):
                parcel.send_bytes(Topic.ADMITTED.of(settings), keys[partition, field], value, partition)


def _is_capped(request: Request) -> bool:
    if not (request.walk and request.walk.max_pages and request.parent and request.seed):
        return False
    return request.purpose is Purpose.PAGE and not request.chain


def _pack(field: str, requests: list[Request]) -> Iterator[bytes]:
    value = encode(Admitted(uncounted=requests) if field == "uncounted" else Admitted(requests=requests))
    if len(value) <= _BYTES_A_MESSAGE or len(requests) == 1:
        yield value
    else:
        yield from _pack(field, requests[: len(requests) // 2])
        yield from _pack(field, requests[len(requests) // 2 :])
