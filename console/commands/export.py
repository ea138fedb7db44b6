"""`export`: the crawl's results as a file."""

import gzip
import os
import sys
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from ...schemas.errors import InputError, ServiceError, UrlError
from ...schemas.settings import Settings
from ..options import with_settings
from ..printing import plain, print_bytes
from ..times import parse_moment, report_zone

_FORMATS = {"jsonl": "jsonl", "ndjson": "jsonl", "csv": "csv", "parquet": "parquet"}


@with_settings
def export(
    settings: Settings,
    what: Annotated[str, typer.Argument(metavar="pages", help="What to export.")],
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
    """Write the newest version of each page as JSON lines, CSV or Parquet."""
    from ...infra.store import open_store
    from ...infra.store.exports import export_pages

    if what != "pages":
        raise InputError(f"cannot export {what!r}: export pages, or use `tidecrawl sql` for another table")
    out = None if out is None or str(out) == "-" else out.expanduser()
    format = _choose_format(format, out)
    if format == "parquet" and out is None and sys.stdout.isatty():
        raise InputError("Parquet cannot be read on a terminal: add --out FILE")
    host = "" if site is None else _host(site)
    start = (
        None if since is None else parse_moment("--since", since, report_zone(settings), datetime.now(UTC))
    )
    with open_store(settings) as store, closing(export_pages(store, format, host, start)) as chunks:
        if out is None:
            print_bytes(chunks)
        elif _save(chunks, out):
            print(plain(f"Wrote {out}"), file=sys.stderr)
        else:
            print(plain(f"No page matches, so {out} is empty"), file=sys.stderr)


def _choose_format(named: str | None, out: Path | None) -> str:
    if named is not None:
        if named.lower() not in _FORMATS:
            raise InputError(f"--format: {named!r} is not jsonl, csv or parquet. `tidecrawl sql` has others")
        return _FORMATS[named.lower()]
    ending = out.name.lower().removesuffix(".gz").rpartition(".")[2] if out else "jsonl"
    if ending not in _FORMATS:
        raise InputError(f"--out: end {out} in .jsonl, .csv or .parquet, or give --format")
    return _FORMATS[ending]


def _host(site: str) -> str:
    from ...schemas.urls import host_of, normalise

    try:
        return host_of(normalise(site if "://" in site else f"http://{site.strip()}"))
    except UrlError:
        raise InputError(f"--site: {site!r} is not a site such as example.com") from None


def _save(chunks: Iterable[bytes], out: Path) -> int:
    """A file appears whole or not at all, so a failed export does not destroy the last one."""
    draft = None
    try:
        target = out.resolve()
        if out.is_file() or not out.exists():  # not a device or a pipe
            draft = target.with_name(f".tidecrawl-{os.getpid()}.part")
        file = (draft or out).open("wb")
    except OSError as error:
        raise InputError(f"--out: cannot write {out}: {error.strerror}") from None
    try:
        packed = out.suffix.lower() == ".gz"
        with file, gzip.GzipFile("", "wb", 6, file) if packed else file as sink:
            size = sum(sink.write(chunk) for chunk in chunks)
        if draft:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        return size
    except OSError as error:
        raise ServiceError(f"cannot write {out}: {error.strerror}") from None
    finally:
        if draft:
            with suppress(OSError):
                draft.unlink()
