"""The address check alone: nothing here connects."""

import pytest

from tidecrawl.infra.http.addresses import AddressGuard

REFUSED = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.9.9.9 168.63.129.16 169.254.169.254 172.16.0.1
    172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::808:808 2002:a00:1::1 2001::1
    2001:db8::1 fd00::1 fe80::1 fe80::1%2 fec0::1 ff02::1
"""
PUBLIC = """
    1.1.1.1 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
    2001:4860::1 2400:cb00::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1
"""


@pytest.mark.parametrize("address", REFUSED.split() + PUBLIC.split())
def test_only_public_addresses_pass_by_default(address):
    assert AddressGuard(()).permits(address) == (address in PUBLIC.split())


@pytest.mark.parametrize(
    ("address", "permitted"),
    [
        ("10.1.2.3", True),
        ("::ffff:10.1.2.3", True),
        ("fd00::5", True),
        ("10.2.0.1", False),
        ("64:ff9b::a01:203", False),
    ],
)
def test_allowed_networks(address, permitted):
    guard = AddressGuard(("10.1.0.9/16", "fd00::/8"))
    assert guard.permits(address) == permitted
