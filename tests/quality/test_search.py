"""Ranking on a public test collection."""

from statistics import fmean

from harness.scores.search import judged, load, scores
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.settings import Settings


def test_cranfield_is_ranked_as_well_as_the_docs_say(shared_data, tmp_path):
    folder = shared_data / "labelled" / "search" / "cranfield"
    with open_store(Settings(data=str(tmp_path)), owner=True) as store:
        load(store, folder)
        assert fmean(scores(store, judged(folder))) >= 0.38
