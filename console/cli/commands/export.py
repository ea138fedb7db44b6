"""`export`: the crawl's results as a file."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from ....schemas.errors import InputError, UrlError
from ....schemas.messages import Fetched
from ....schemas.settings import Settings
from ...exporting import save
from ...reports.times import parse_moment, report_zone
from ..options import with_settings
from ..printing import plain, print_bytes

_FORMATS = {"jsonl": "jsonl", "ndjson": "jsonl", "csv": "csv", "parquet": "parquet"}
_BINARY = {"parquet": "Parquet", "warc": "WARC"}


@with_settings
def export(
    settings: Settings,
    what: Annotated[str, typer.Argument(metavar="pages|items|warc", help="What to export.")],
    format: Annotated[
        str | None,
        typer.Option("--format", metavar="jsonl|csv|parquet", help="By default from --out, else jsonl."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="Instead of stdout. Compressed if it ends in .gz."),
    ] = None,
    site: Annotated[
        str | None,
        typer.Option("--site", metavar="SITE", help="Only this site or host, with its subdomains."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            "--since", metavar="TIME", help="Only what was fetched since a date, a time, or 12h ago."
        ),
    ] = None,
) -> None:
    """Write the newest version of each page or item as JSON lines, CSV or Parquet, or the cached responses as WARC."""
    from ....infra.store import open_store
    from ....infra.store.tables.exports import export_items, export_pages

    if what not in ("pages", "items", "warc"):
        raise InputError(
            f"cannot export {what!r}: export pages, items or warc, or use `tidecrawl sql` for a table"
        )
    out = None if out is None or str(out) == "-" else out.expanduser()
    format = _choose_format(format, out) if what != "warc" else _only_warc(format, out)
    if format in _BINARY and out is None and sys.stdout.isatty():
        raise InputError(f"{_BINARY[format]} cannot be read on a terminal: add --out FILE")
    host = "" if site is None else _host(site)
    start = (
        None if since is None else parse_moment("--since", since, report_zone(settings), datetime.now(UTC))
    )
    if what == "warc":
        _export_warc(settings, out, host, start)
        return
    exported = export_pages if what == "pages" else export_items
    with open_store(settings) as store, closing(exported(store, format, host, start)) as chunks:
        if out is None:
            print_bytes(chunks)
        elif save(chunks, out, compress=out.suffix.lower() == ".gz"):
            print(plain(f"Wrote {out}"), file=sys.stderr)
        else:
            print(plain(f"Nothing matches, so {out} is empty"), file=sys.stderr)


def _export_warc(settings: Settings, out: Path | None, host: str, since: datetime | None) -> None:
    from ....infra.formats.warc.writing import warc_of
    from ....infra.store import open_store
    from ....infra.store.tables.copies import cached_responses
    from ...reports.summary import counted
    from ...runtime.services import connected, say

    written = gone = 0

    def present(responses: Iterable[Fetched | None]) -> Iterator[Fetched]:
        nonlocal written, gone
        for fetched in responses:
            if fetched:
                yield fetched
            written, gone = written + bool(fetched), gone + (not fetched)

    with (
        connected(settings, create=False) as services,
        open_store(settings) as store,
        closing(cached_responses(store, services.settings, host, since)) as responses,
    ):
        compressed = out is None or out.suffix.lower() != ".warc"
        records = warc_of(present(responses), crawl=settings.name, compressed=compressed)
        if out is None:
            print_bytes(records)
        else:
            save(records, out, compress=False)
    say(plain(f"Wrote {counted(written, 'response')}" + (f" to {out}" if out else "")))
    if gone:
        say(f"{gone:,} more had left the cache, which cache.retention and cache.max_bytes bound")


def _ending(out: Path) -> str:
    return out.name.lower().removesuffix(".gz").rpartition(".")[2]


def _only_warc(named: str | None, out: Path | None) -> str:
    if (named or "warc").lower() != "warc" or (out and _ending(out) in _FORMATS):
        raise InputError(
            "export warc writes only WARC: leave out --format, and end --out in .warc.gz or .warc"
        )
    return "warc"


def _choose_format(named: str | None, out: Path | None) -> str:
    if named is not None:
        if named.lower() not in _FORMATS:
            raise InputError(f"--format: {named!r} is not jsonl, csv or parquet. `tidecrawl sql` has others")
        return _FORMATS[named.lower()]
    ending = _ending(out) if out else "jsonl"
    if ending == "warc":
        raise InputError(f"--out: for {out}, use `tidecrawl export warc`")
    if ending not in _FORMATS:
        raise InputError(f"--out: end {out} in .jsonl, .csv or .parquet, or give --format")
    return _FORMATS[ending]


def _host(site: str) -> str:
    from ....schemas.urls import host_of, normalise

    try:
        return host_of(normalise(site if "://" in site else f"http://{site.strip()}"))
    except UrlError:
        raise InputError(f"--site: {site!r} is not a site such as example.com") from None
