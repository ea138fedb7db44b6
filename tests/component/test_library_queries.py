"""What `tidecrawl.Crawl` does with no Kafka: queries, and refusing wrong arguments."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

import tidecrawl
from tests.support.store_samples import page
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.settings import Settings


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    settings = Settings(data=str(tmp_path_factory.mktemp("data")))
    with open_store(settings, owner=True) as store:
        Batch(pages=[page("1", "https://a.test/1", title="潮の本", meta={"team": "blue"})]).write(
            store, settings
        )
    with tidecrawl.Crawl(settings.folder) as crawl:
        yield crawl
    assert not (settings.folder / "kafka").exists()


def test_each_form_of_a_result(stored):
    query = "SELECT title, meta, toDateTime('2026-01-02 03:04:05', 'UTC') AS at FROM pages"
    rows = [{"title": "潮の本", "meta": {"team": "blue"}, "at": datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)}]
    assert stored.sql(query).to_dict("records") == stored.sql(query, output="rows") == rows
    assert stored.sql(query, output="arrow").column("title").to_pylist() == ["潮の本"]
    assert list(stored.sql("SELECT url, title FROM pages WHERE 0")) == ["url", "title"]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("String", "it's a \\ and a\ttab"),
        ("Float64", 1.5),
        ("Bool", True),
        ("Array(String)", ["a'", "b"]),
        ("Array(String)", []),
        ("Array(Int32)", [1, -2]),
        ("DateTime64(6, 'UTC')", datetime(2026, 1, 2, tzinfo=UTC)),
    ],
)
def test_a_parameter_comes_back_unchanged(stored, kind, value):
    assert stored.sql(f"SELECT {{x:{kind}}} AS x", {"x": value}, output="rows") == [{"x": value}]


def test_text_that_is_cut_inside_a_character_can_be_read(stored):
    assert stored.sql("SELECT substring(title, 1, 4) AS start FROM pages").start.tolist() == ["潮\ufffd"]


def test_a_cursor_moves_only_after_the_last_change(stored, tmp_path):
    cursor = tmp_path / "cursor"
    assert next(stored.changes(cursor))["change"] == "upsert" and not list(tmp_path.iterdir())
    assert [[row["title"] for row in stored.changes(cursor)] for _ in range(2)] == [["潮の本"], []]
    with pytest.raises(tidecrawl.InputError, match=f"{cursor} belongs to `export pages`"):
        next(stored.changes(cursor, "items"))


def test_threads_take_turns_at_the_embedded_database(stored):
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(lambda _: len(stored.sql("SELECT url FROM pages")), range(3))) == [1, 1, 1]


@pytest.mark.parametrize(
    "query", ["", "SELECT nothing FROM pages", "SELECT 1 FORMAT CSV", "SELECT {x:String}"]
)
def test_a_wrong_query(stored, query):
    with pytest.raises(tidecrawl.InputError):
        stored.sql(query)


@pytest.mark.parametrize(
    "call",
    [
        lambda crawl: crawl.sql("SELECT * FROM pages"),
        lambda crawl: crawl.job("absent"),
        lambda crawl: crawl.replay("extract"),
        lambda crawl: crawl.submit(["https://a.test/", 7]),
        lambda crawl: crawl.submit({"address": "https://a.test/"}),
        lambda crawl: crawl.submit({"url": "https://a.test/", "job": "another"}),
        lambda crawl: crawl.submit("https://a.test/", depth=-1),
        lambda crawl: crawl.submit("https://a.test/", exempt=True),
        lambda crawl: crawl.submit("https://a.test/", job=" "),
    ],
)
def test_a_mistake_is_refused_before_anything_starts(tmp_path, call):
    with tidecrawl.Crawl(tmp_path / "data") as crawl, pytest.raises(tidecrawl.InputError):
        call(crawl)
    assert not list(tmp_path.iterdir())
