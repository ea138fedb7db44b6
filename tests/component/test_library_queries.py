"""What `tidecrawl.Crawl` does with no Kafka: queries, and refusing wrong arguments."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pandas
import pytest

import tidecrawl
from tests.support.store_samples import page
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.console.session import following
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.output.results import UrlResult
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
        ("Enum8('a' = 1)", "a"),
        ("Float64", 1.5),
        ("Bool", True),
        ("Array(String)", ["a'", "b"]),
        ("Array(String)", []),
        ("Array(Int32)", [1, -2]),
        ("DateTime64(6, 'UTC')", datetime(2026, 1, 2, tzinfo=UTC)),
        ("DateTime64(6, 'Asia/Tokyo')", datetime(1999, 1, 2, 3, 4, 5, 6, tzinfo=UTC)),
        ("DateTime('Asia/Tokyo')", datetime(2026, 1, 2, tzinfo=timezone(timedelta(hours=-5)))),
        ("Array(DateTime)", [datetime(1970, 1, 1, tzinfo=UTC)]),
    ],
)
def test_a_parameter_comes_back_unchanged(stored, kind, value):
    assert stored.sql(f"SELECT {{x:{kind}}} AS x", {"x": value}, output="rows") == [{"x": value}]


@pytest.mark.parametrize(("kind", "values"), [("String", ["a'", "b"]), ("Int64", [1, 2]), ("Bool", [True])])
def test_a_column_is_a_list(stored, kind, values):
    for column in (pandas.Series(values), pandas.Series(values).to_numpy()):
        assert stored.sql(f"SELECT {{x:Array({kind})}} AS x", {"x": column}, output="rows") == [{"x": values}]


@pytest.mark.parametrize("value", [b"a", None, ["a", None], [["a"]], {"a": "b"}])
def test_a_parameter_is_not_sent_as_its_repr(stored, value):
    with pytest.raises(tidecrawl.InputError, match="a parameter"):
        stored.sql("SELECT {x:String}", {"x": value})


def test_integers_beside_a_null_keep_their_digits(stored):
    frame = stored.sql("SELECT arrayJoin([9007199254740993, NULL]) AS id, 'PAR1PAR1' AS mark")
    assert frame.id.tolist()[0] == 9007199254740993 and frame.id.isna().tolist() == [False, True]


SIGNALS = """
import sys, tidecrawl
def caught():
    return int(open("/proc/self/status").read().partition("SigCgt:")[2].split()[0], 16) & 0x7FFFFFFF
before = caught()
tidecrawl.Crawl(sys.argv[1]).sql("SELECT 1", output="rows")
assert caught() == before
"""


def test_a_query_leaves_no_signal_handler(stored):
    subprocess.run([sys.executable, "-c", SIGNALS, stored._session.settings.data], check=True, timeout=200)


class TestPagesOfAFinishedJob:
    @pytest.fixture(autouse=True)
    def finished(self, monkeypatch):
        monkeypatch.setattr(following, "looks_until_done", lambda *_: [True])

    def test_markdown_that_was_not_stored_is_warned_of(self, stored, monkeypatch):
        keys = stored.sql("SELECT site, toString(url_key) AS url_key FROM page_rows", output="rows")
        rows = [key | {"stored_at": "2026-01-02T00:00:00Z"} for key in keys]
        monkeypatch.setattr(following.job_rows, "page_keys", lambda *_: rows)
        (found,) = following.pages_of(stored._session, "job", None)
        with pytest.warns(UserWarning, match="extract.markdown"):
            assert found.markdown == ""

    def test_no_page_is_explained(self, stored, monkeypatch, caplog):
        result = UrlResult(
            request_id="1",
            job="job",
            meta={},
            submitted_url="https://a.test/",
            final_url="",
            result="disallowed",
            reason="robots",
            host="a.test",
            site="a.test",
            at=datetime.now(UTC),
        )
        monkeypatch.setattr(following, "results_of", lambda *_: [result])
        assert not list(following.pages_of(stored._session, "job", None))
        assert "https://a.test/: disallowed: robots" in caplog.text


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
    "query",
    [
        "",
        "SELECT nothing FROM pages",
        "SELECT 1 FORMAT CSV",
        "SELECT {x:String}",
        "SELECT 1 AS a; SELECT 2 AS b",
        "SELECT [left(title, 1)] FROM pages",
    ],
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
        lambda crawl: crawl.submit(None),
        lambda crawl: crawl.submit(pandas.DataFrame({"url": ["https://a.test/"]})),
        lambda crawl: crawl.submit("https://a.test/", meta={"tags": ["a"]}),
        lambda crawl: crawl.submit("https://a.test/", meta="blue"),
        lambda crawl: crawl.submit({"address": "https://a.test/"}),
        lambda crawl: crawl.submit({"url": "https://a.test/", "job": "another"}),
        lambda crawl: crawl.submit("https://a.test/", depth=-1),
        lambda crawl: crawl.submit("https://a.test/", job=" "),
    ],
)
def test_a_mistake_is_refused_before_anything_starts(tmp_path, call):
    with tidecrawl.Crawl(tmp_path / "data") as crawl, pytest.raises(tidecrawl.InputError):
        call(crawl)
    assert not list(tmp_path.iterdir())
