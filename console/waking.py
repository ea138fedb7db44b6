"""Ends a host's wait. The order stays in Kafka until the host's worker takes it, so no crawl need be running."""

import time
from collections.abc import Iterable

from ..schemas.errors import InputError, UrlError
from ..schemas.messages import Admitted
from ..schemas.settings import Settings
from ..schemas.urls import domain_of, host_of, normalise, with_scheme
from ..streams.admin.topics import Topic
from ..streams.io.codecs import encode
from ..streams.io.submitter import Submitter


def host_named(text: str) -> str:
    """Takes a host, or any URL on it."""
    try:
        return host_of(normalise(with_scheme(text.strip().encode(errors="replace").decode())))
    except UrlError as error:
        raise InputError(f"{text[:200]!r} names no host ({error}): give one such as example.com") from None


def wake_hosts(settings: Settings, hosts: Iterable[str]) -> None:
    """Ends what Retry-After, the breaker, an unreadable robots.txt and retries ask of them, but no rule."""
    with Submitter(settings) as submitter:
        for host in hosts:
            submitter.send(
                Topic.ADMITTED, domain_of(host).encode(), encode(Admitted(wake={host: time.time()}))
            )
