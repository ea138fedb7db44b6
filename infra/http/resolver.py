"""Names to addresses, with c-ares, so that a slow name holds no thread."""

import asyncio
import socket
from collections.abc import Sequence
from typing import NamedTuple

import aiodns
from cachetools import TLRUCache

from ...schemas.errors import SettingError
from ...schemas.urls import is_address
from .failures import FetchError
from .response import Failure

CACHE_SIZE = 50_000
MIN_TTL, MAX_TTL = 60, 3600
MAX_ADDRESSES = 4  # of each family: each one that fails costs a connection attempt


class Resolved(NamedTuple):
    """It is empty after an error, and for a name that only the proxy can resolve."""

    addresses: tuple[str, ...] = ()
    error: str = ""


class Resolver:
    def __init__(self, nameservers: Sequence[str]) -> None:
        try:
            self._dns = aiodns.DNSResolver(list(nameservers))
        except Exception as error:
            if not nameservers:
                raise
            raise SettingError(
                f"fetch.nameservers: {list(nameservers)} must be addresses such as 10.0.0.2 or 10.0.0.2:5353"
            ) from error
        self._cache: TLRUCache[str, tuple[int, tuple[str, ...]]] = TLRUCache(
            CACHE_SIZE, ttu=lambda _host, entry, now: now + entry[0]
        )

    async def addresses(self, host: str) -> tuple[str, ...]:
        """Raises FetchError. A failure is not cached, so that a later try asks again."""
        return self.known(host) or await self._ask(host)

    async def addresses_if_any(self, host: str, wait: float) -> tuple[str, ...]:
        """For use behind a proxy, where DNS often has no answer: that is no error, and is remembered."""
        if (known := self.known(host)) is not None:
            return known
        try:
            async with asyncio.timeout(wait):
                return await self._ask(host)
        except (FetchError, TimeoutError):
            self._remember(host, (), MIN_TTL)
            return ()

    async def aclose(self) -> None:
        await self._dns.close()

    def known(self, host: str) -> tuple[str, ...] | None:
        if ":" in host or is_address(host):
            return (host.strip("[]"),)
        if host.rstrip(".").rpartition(".")[2] == "localhost":  # RFC 6761, section 6.3
            return ("127.0.0.1", "::1")
        entry = self._cache.get(host)
        return entry[1] if entry else None

    async def _ask(self, host: str) -> tuple[str, ...]:
        try:
            nodes = (await self._dns.getaddrinfo(host, type=socket.SOCK_STREAM)).nodes
        except aiodns.error.DNSError as error:
            raise FetchError(Failure.DNS, f"cannot resolve {host}: {error.args[-1]}") from None
        if not nodes:
            raise FetchError(Failure.DNS, f"cannot resolve {host}: it has no address")
        families: dict[int, list[str]] = {}
        for node in nodes:
            address = node.addr[0]
            families.setdefault(node.family, []).append(
                address.decode() if isinstance(address, bytes) else address
            )
        addresses = tuple(address for found in families.values() for address in found[:MAX_ADDRESSES])
        self._remember(host, addresses, min(node.ttl for node in nodes))
        return addresses

    def _remember(self, host: str, addresses: tuple[str, ...], ttl: int) -> None:
        self._cache[host] = (min(max(ttl, MIN_TTL), MAX_TTL), addresses)
