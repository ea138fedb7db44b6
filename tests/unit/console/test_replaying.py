"""What a replay refuses, resubmits and shows."""

import pytest
from msgspec.structs import replace

from tests.support.store_samples import URL, page
from tidecrawl.agents.extract.replay import changes
from tidecrawl.agents.replay.new_urls import as_replayed
from tidecrawl.console.replaying import Ask, run_replay
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.messages import Request, Walk
from tidecrawl.schemas.settings import Settings


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (Ask("fetch"), "would request every page again"),
        (Ask("extracts"), "choose from gate, spider, extract, render, parse, judge, sink"),
        (Ask("extract", since="yesterday"), "--since: 'yesterday' is not a time"),
        (Ask("extract", since="1h", until="2h"), "is not before"),
        (Ask("extract", site="a b"), "is not a site"),
        (Ask("extract"), "there is no crawl"),
    ],
)
def test_a_bad_request_is_refused_before_anything_starts(ask, words, tmp_path):
    with pytest.raises(InputError, match=words):
        run_replay(Settings(data=str(tmp_path / "data")), ask)
    assert not (tmp_path / "data").exists()


def test_a_replayed_request_forces_nothing():
    seed = Request(
        id="7", url=URL, at=5, force=True, since=5, depth=2, walk=Walk(id="7", max_pages=9, since=5)
    )
    again = as_replayed(seed, "gate-1")
    assert again.at > 5
    assert again == replace(
        seed,
        id="replay:gate-1:7",
        at=again.at,
        force=False,
        since=0,
        replayed=True,
        internal=True,
        walk=Walk(id="7", max_pages=9),
    )


def test_a_long_text_is_shown_where_it_differs():
    old = page(text="x" * 500 + "old", fields={"a": "1"})
    row = {name: getattr(old, name) for name in old.__struct_fields__}
    assert list(changes(row, replace(old, text="x" * 500 + "new!", noindex=True, fields={}))) == [
        f"text: '…{'x' * 15}old' -> '…{'x' * 15}new!' (503 -> 504 characters)",
        "noindex: false -> true",
        "fields['a']: '1' -> none",
    ]
