"""A picture that was replaced or missing at its URL is looked at again."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from tidecrawl.agents.judge.image_search import FRESH_FOR, ImageSearch
from tidecrawl.infra.store.picture_scores import Scores
from tidecrawl.schemas.settings import DAY

URL = "https://shop.example/1.jpg"
NOW = datetime(2026, 1, 1, tzinfo=UTC)
AT = NOW.timestamp()


def test_a_score_holds_for_a_week_across_restarts(tmp_path):
    with closing(Scores(tmp_path, b"head", FRESH_FOR)) as scores:
        scores.put(URL, 0.25, AT)
    with closing(Scores(tmp_path, b"head", FRESH_FOR)) as scores:
        assert [scores.get(URL, AT + days * DAY) for days in (6, 8)] == [0.25, None]
        scores.put(URL, 0.75, AT + 8 * DAY)
        assert scores.get(URL, AT + 9 * DAY) == 0.75


def test_a_picture_counts_as_seen_for_a_week():
    assert (
        ImageSearch("shop.example", "sku:1", "https://shop.example/1", "f", NOW, [URL]).request().ttl
        == 7 * DAY
    )


def test_a_memory_without_times_is_opened_and_kept_up(tmp_path):
    with closing(sqlite3.connect(tmp_path / "scores.sqlite")) as old:
        old.execute("CREATE TABLE scores (key BLOB UNIQUE, score REAL)")
    with closing(Scores(tmp_path, b"head", FRESH_FOR)) as scores:
        scores.put(URL, 0.5, AT)
    with closing(Scores(tmp_path, b"head", FRESH_FOR)) as scores:
        assert scores.get(URL, AT) == 0.5
