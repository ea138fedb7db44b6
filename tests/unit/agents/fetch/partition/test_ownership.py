import pytest
from msgspec.structs import replace

from tidecrawl.agents.fetch.partition import ownership

ME = ownership.this_process(timeout=30)


@pytest.mark.parametrize(
    ("changes", "now", "quiet"),
    [
        ({}, 132, None),
        ({}, 133, 133),
        ({"timeout": 100}, 133, None),
        ({"released_at": 90}, 101, 90),
        ({"released_at": 500}, 101, 101),
        ({"released_at": 90, "machine": "other"}, 101, 101),
        ({"pid": 2**22 + 1}, 101, 101),
        ({"started": ME.started - 60}, 101, 101),
        ({"pid": 2**22 + 1, "machine": "other"}, 101, None),
    ],
)
def test_when_a_new_owner_may_start(changes, now, quiet):
    assert ownership.quiet_since(replace(ME, **changes), 100, now) == quiet


def test_the_first_owner_does_not_wait():
    assert ownership.quiet_since(None, 100, 100) == 0


@pytest.mark.parametrize(
    ("changes", "same"), [({"doubt_at": 5}, True), ({"released_at": 5}, False), ({"pid": 0}, False)]
)
def test_whose_claim_it_is(changes, same):
    assert ownership.is_same(replace(ME, **changes), ME) is same
