"""Which addresses may be connected to, so that a crawled link cannot reach into the user's own network.

The ranges follow IANA's special-purpose registries (RFC 6890). They are listed here because what
`ipaddress` calls global differs between patch releases of Python.
"""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from .failures import FetchError
from .response import Failure

_SPECIAL_V4 = [
    IPv4Network(network)
    for network in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent: public by number, but local to each machine
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
    )
]
_GLOBAL_V6 = IPv6Network("2000::/3")
_SPECIAL_V6 = [IPv6Network(network) for network in ("2001::/23", "2001:db8::/32", "3fff::/20")]
_NAT64 = IPv6Network("64:ff9b::/96")


def _destination(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


@lru_cache(maxsize=8192)
def is_public(text: str) -> bool:
    address = _destination(ip_address(text))
    if isinstance(address, IPv4Address):
        return not any(address in network for network in _SPECIAL_V4)
    return address in _GLOBAL_V6 and not any(address in network for network in _SPECIAL_V6)


def server_of(address: str) -> str:
    """One spelling for each server, so that an IPv6 form of an IPv4 address shares its limit."""
    return _spelled(address) if ":" in address else address


@lru_cache(maxsize=8192)
def _spelled(address: str) -> str:
    return str(_destination(ip_address(address)))


class AddressGuard:
    def __init__(self, allow_networks: Iterable[str]) -> None:
        self._networks = [ip_network(network, strict=False) for network in allow_networks]

    def permits(self, address: str) -> bool:
        if is_public(address):
            return True
        parsed = ip_address(address)
        # Only a mapped address is the IPv4 one itself. NAT64 and 6to4 lead into a gateway's network.
        mapped = parsed.ipv4_mapped if isinstance(parsed, IPv6Address) else None
        return any(parsed in network or (mapped and mapped in network) for network in self._networks)


def refusal(host: str, address: str) -> FetchError:
    subject = host if host.strip("[]") == address else f"{host} resolves to {address}, which"
    return FetchError(
        Failure.ADDRESS_REFUSED,
        f"{subject} is not a public address. If it is yours to crawl, "
        f"pass --allow-network {ip_network(address.partition('%')[0])} or set fetch.allow_networks",
    )
