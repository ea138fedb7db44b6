"""A crawl and its jobs. Every method blocks, and may be called from any thread or beside a running event loop."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from .console.getting.arguments import FilePath, settings_of
from .console.jobs.listing import JobStatus, statuses
from .console.jobs.orders import give_order, new_job_name
from .console.jobs.waiting import checked_name
from .console.replaying import Ask
from .console.session import following
from .console.session.changes import changes_of
from .console.session.following import StoredPage
from .console.session.replaying import replay_in_thread
from .console.session.session import Session
from .console.session.submitting import Url, submit_urls
from .console.submitting import choices_of
from .schemas.errors import InputError
from .schemas.output.results import UrlResult
from .schemas.policy.jobs import JobState

if TYPE_CHECKING:
    import pandas
    import pyarrow

Parameters = Mapping[str, object] | None


class Crawl:
    """The crawl in a data folder, or on your own Kafka and ClickHouse.

    Making one starts nothing. Kafka and the stages start when a method needs them, and stop at `close()`, at
    the end of a `with` block, or when the program ends. A job that is not done by then goes on at the next start.
    `settings` holds values by their dotted names, such as `{"politeness.delay": 2}`.
    """

    def __init__(
        self,
        data: FilePath | None = None,
        *,
        kafka: str | None = None,
        clickhouse: str | None = None,
        name: str | None = None,
        config: FilePath | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        named = {"data": data, "name": name, "kafka.servers": kafka, "clickhouse.url": clickhouse}
        given = {key: value for key, value in named.items() if value is not None}
        self._session = Session(settings_of(config, {**(settings or {}), **given}))

    def __repr__(self) -> str:
        return f"Crawl({self._session.settings.data!r}, name={self._session.settings.name!r})"

    def __enter__(self) -> Self:
        self._session.is_closed = False
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the stages that this started, and the local Kafka unless another command uses it."""
        self._session.close()

    def start(self) -> str:
        """Runs the stages, for URLs that your own producer sends. Returns Kafka's address."""
        self._session.run_stages()
        return self._session.services().settings.kafka.servers

    def submit(
        self,
        urls: Url | Iterable[Url],
        *,
        job: str | None = None,
        meta: Mapping[str, object] | None = None,
        depth: int = 0,
        scope: str = "",
        max_pages: int = 0,
        sitemaps: bool | None = None,
        keywords: Sequence[str] = (),
        languages: Sequence[str] = (),
        priority: int = 0,
        refresh: bool = False,
        force: bool = False,
        recrawl: str | float | None = None,
        trusted: bool = False,
    ) -> "Job":
        """Sends the URLs, starts the stages, and returns at once. Without `job`, a name is made up.

        A URL is a string, or a dict with the fields of the `urls` topic, which come before these arguments.
        One that cannot be crawled gets a result that says why. `trusted` is as for `get`.
        """
        name = new_job_name() if job is None else checked_name(job)
        choices = choices_of(
            job=name,
            depth=depth,
            scope=scope,
            max_pages=max_pages,
            sitemaps=sitemaps,
            keywords=[keywords] if isinstance(keywords, str) else keywords,
            languages=[languages] if isinstance(languages, str) else languages,
            priority=priority,
            refresh=refresh,
            force=force,
            recrawl=None if recrawl is None else str(recrawl),
        )
        submit_urls(self._session, urls, choices, meta or {}, trusted=trusted is True)
        return Job(self._session, name)

    def job(self, name: str) -> "Job":
        """A job that anyone has submitted. Raises InputError if there is none of that name."""
        name = checked_name(name)
        with self._session.tracker() as tracker:
            tracker.check_known(name)
        return Job(self._session, name)

    def jobs(self) -> list[JobStatus]:
        """The oldest first."""
        with self._session.tracker() as tracker:
            return statuses(tracker)

    @overload
    def sql(
        self, query: str, parameters: Parameters = None, *, output: Literal["pandas"] = "pandas"
    ) -> "pandas.DataFrame": ...

    @overload
    def sql(
        self, query: str, parameters: Parameters = None, *, output: Literal["arrow"]
    ) -> "pyarrow.Table": ...

    @overload
    def sql(
        self, query: str, parameters: Parameters = None, *, output: Literal["rows"]
    ) -> list[dict[str, Any]]: ...

    def sql(self, query: str, parameters: Parameters = None, *, output: str = "pandas") -> Any:
        """Runs a query on the crawl's tables, with no Kafka. `parameters` fill its `{name:Type}` places."""
        from .console.session.queries import frame_of, query_table  # Arrow is slow to import.

        if output not in ("pandas", "arrow", "rows"):
            raise InputError(f"output must be 'pandas', 'arrow' or 'rows', not {output!r}")
        with self._session.store() as store:
            table = query_table(store, query, parameters or {})
        if output == "arrow":
            return table
        return frame_of(table) if output == "pandas" else table.to_pylist(maps_as_pydicts="lossy")

    def changes(
        self,
        cursor: FilePath,
        table: Literal["pages", "items"] = "pages",
        *,
        site: str | None = None,
        job: str | None = None,
    ) -> Iterator[dict[str, Any]]:
        """The rows of `tidecrawl export --cursor`, each with `change`: `upsert` or `delete`. It needs no Kafka.

        The cursor file moves only after the last row, so a loop that ends early gets the same rows again.
        """
        return changes_of(self._session, table, Path(cursor).absolute(), site=site, job=job)

    def replay(
        self,
        stage: str,
        *,
        since: str | None = None,
        until: str | None = None,
        site: str | None = None,
        restart: bool = False,
        allow_loss: bool = False,
    ) -> dict[str, int]:
        """Does a stage's work again, as `tidecrawl replay` does. Returns its counts once the rows can be read."""
        ask = Ask(stage, since, until, site, allow_loss)
        return replay_in_thread(self._session, ask, restart=restart).counts


class Job:
    """Comes from `Crawl.submit` or `Crawl.job`.

    `pages`, `results` and `wait` run the stages until the job is done, or is cancelled and its URLs are dropped.
    They raise TimeoutError after `timeout` seconds, and TidecrawlError if a stage cannot run.
    """

    def __init__(self, session: Session, name: str) -> None:
        self._session = session
        self.name = name

    def __repr__(self) -> str:
        return f"Job({self.name!r})"

    def pages(self, timeout: float | None = None) -> Iterator[StoredPage]:
        """Each of its pages once: those that are stored, and then the rest as they arrive."""
        return following.pages_of(self._session, self.name, timeout)

    def results(self, timeout: float | None = None) -> list[UrlResult]:
        """One for each submitted URL, with that URL's own `meta`."""
        following.wait_until_done(self._session, self.name, timeout)
        return following.results_of(self._session, self.name)

    def wait(self, timeout: float | None = None) -> JobStatus:
        """Returns when all of its rows can be read."""
        following.wait_until_done(self._session, self.name, timeout)
        return self.status()

    def status(self) -> JobStatus:
        return following.job_status(self._session, self.name)

    def pause(self) -> None:
        self._order(JobState.PAUSED)

    def resume(self) -> None:
        self._order(JobState.RUNNING)

    def cancel(self) -> None:
        """Its URLs that still wait are dropped. Its pages stay."""
        self._order(JobState.CANCELLED)

    def _order(self, state: JobState) -> None:
        with self._session.tracker() as tracker:
            give_order(tracker, self.name, state)
