"""A request connects only to an address at which its host holds a place."""

import asyncio
import socket

import pytest

from tests.support.raw_servers import ok, rig_fixture  # noqa: F401
from tidecrawl.agents.fetch.addresses.lookups import Lookups
from tidecrawl.agents.fetch.addresses.places import Places
from tidecrawl.agents.fetch.addresses.turns import AddressTurns
from tidecrawl.agents.fetch.politeness.scheduler import Host
from tidecrawl.infra.http.resolver import Resolved
from tidecrawl.infra.http.response import Failure, Response


def one_at_a_time(fetcher):
    turns, ready = (
        AddressTurns(Places(1), Lookups(fetcher, asyncio.create_task, 2), lambda: None),
        asyncio.Queue(),
    )
    turns.on_ready, turns.on_waiting = lambda host, now: ready.put_nowait(host), lambda name: None
    return turns, ready


async def test_names_are_resolved_before_their_first_request_and_a_failure_takes_no_place(rig):
    fetcher, server = rig.fetcher(), await rig.serve(ok())
    turns, ready = one_at_a_time(fetcher)
    literal, named, missing = Host("127.0.0.1"), Host("a.test"), Host("missing.test")
    assert [turns.admit(host, 0) for host in (literal, named, missing)] == [True, False, False]
    assert await ready.get() is missing
    response = await fetcher.get(server.url, resolved=turns.resolved(missing))
    assert response.failure is Failure.DNS and "missing.test" in response.detail and not server.writers
    assert not turns.admit(named, 0)
    turns.leave(literal, 0)
    assert await ready.get() is named and turns.admit(named, 0)


async def test_a_host_with_two_addresses_holds_both_until_one_has_answered(rig):
    fetcher, server = rig.fetcher(), await rig.serve(ok())
    turns, _ = one_at_a_time(fetcher)
    host, other = Host("localhost"), Host("[::1]")
    assert turns.admit(host, 0) and not turns.admit(other, 0)
    assert "::1 is limited to 1 request" in other.address_wait
    response = await fetcher.get(f"http://localhost:{server.port}/", resolved=turns.resolved(host))
    turns.answered(host, response, 0, 1)
    assert turns.admit(other, 1) and turns.admit(host, 1)
    assert turns.resolved(host).addresses == ("127.0.0.1",)
    turns.answered(host, Response(failure=Failure.CONNECT), 1, 2)
    assert not turns.admit(host, 2)


async def test_a_mapped_address_is_the_same_server(rig):
    turns, _ = one_at_a_time(rig.fetcher())
    assert turns.admit(Host("127.0.0.1"), 0) and not turns.admit(Host("[::ffff:7f00:1]"), 0)


async def test_an_open_connection_to_another_address_is_not_used(rig):
    fetcher, server = rig.fetcher(timeout=2), await rig.serve(ok())
    url = f"http://a.test:{server.port}/"
    assert (await fetcher.get(url)).address == "127.0.0.1"
    assert (await fetcher.get(url, resolved=Resolved(("127.0.0.2",)))).failure
    assert len(server.requests) == 1


@pytest.mark.parametrize(("proxy", "fails"), [("", True), ("http://127.0.0.1:1", False)])
async def test_a_silent_name_server_is_an_error_unless_a_proxy_can_resolve_the_name(rig, proxy, fails):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        fetcher = rig.fetcher(nameservers=(f"127.0.0.1:{silent.getsockname()[1]}",), timeout=0.1, proxy=proxy)
        resolved = await fetcher.resolve("a.test")
    assert (resolved.addresses, "fetch.timeout" in resolved.error) == ((), fails)
