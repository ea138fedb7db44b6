"""Grants, lists and revokes exemptions from the address guard."""

from collections.abc import Iterable

from ..schemas.errors import InputError
from ..schemas.policy.exemptions import EXEMPTION, AllowedHost, server_of
from ..schemas.settings import Settings
from ..schemas.urls import host_of, normalise
from ..streams.admin.topics import Topic
from ..streams.io.codecs import encode
from ..streams.io.control import Control
from ..streams.io.submitter import Submitter
from .runtime.services import connected


def grant_exemptions(settings: Settings, seeds: Iterable[str]) -> None:
    with Submitter(settings) as submitter:
        for seed in map(normalise, seeds):
            exemption = AllowedHost(host=host_of(seed), seed=seed)
            submitter.send(Topic.CONTROL, EXEMPTION + seed.encode(), encode(exemption))


def list_exemptions(settings: Settings) -> list[AllowedHost]:
    with connected(settings) as services:
        return _in_force(services.settings)


def _in_force(settings: Settings) -> list[AllowedHost]:
    return sorted(Control(settings).load().exemptions.by_name.values(), key=lambda each: each.name)


def revoke_exemptions(settings: Settings, server: str) -> list[AllowedHost]:
    """`server` is HOST:PORT or a URL for one port, or a host for all of its ports. Raises InputError."""
    wanted = server_of(normalise(server if "://" in server else f"http://{server}"))
    with connected(settings) as services, Submitter(services.settings) as submitter:
        revoked = [each for each in _in_force(services.settings) if wanted in (each.server, each.host)]
        if not revoked:
            raise InputError(f"{wanted} has no exemption: `tidecrawl allowed` lists them")
        for exemption in revoked:
            submitter.send(Topic.CONTROL, EXEMPTION + exemption.name.encode(), None)
    return revoked
