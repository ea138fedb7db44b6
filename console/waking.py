"""Ends a host's wait. The order stays in Kafka until the host's worker takes it, so no crawl need be running."""

import time
from collections.abc import Iterable

from ..schemas.admitted import Admitted
from ..schemas.errors import InputError, UrlError
from ..schemas.settings import Settings
from ..schemas.urls import domain_of, host_of, normalise, with_scheme
from ..streams.admin.topics import Topic
from ..streams.io.codecs import encode
from ..streams.io.submitter import Submitter
from .runtime.services import connected


def wake(settings: Settings, hosts_or_urls: Iterable[str]) -> list[str]:
    """Gives the names of the hosts, each once."""
    hosts = list(dict.fromkeys(map(host_named, hosts_or_urls)))
    with connected(settings) as services:
        wake_hosts(services.settings, hosts)
    return hosts


def host_named(text: str) -> str:
    """Takes a host, or any URL on it."""
    try:
        return host_of(normalise(with_scheme(text.strip().encode(errors="replace").decode())))
    except UrlError as error:
        raise InputError(f"{text[:200]!r} names no host ({error}): give one such as example.com") from None


def wake_hosts(settings: Settings, hosts: Iterable[str]) -> None:
    """Ends waits after Retry-After, the breaker, an unreadable robots.txt or a failure. Rules still hold."""
    with Submitter(settings) as submitter:
        for host in hosts:
            submitter.send(
                Topic.ADMITTED, domain_of(host).encode(), encode(Admitted(wake={host: time.time()}))
            )
