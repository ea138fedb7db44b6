"""The `tidecrawl` command."""

import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ...schemas.errors import TidecrawlError
from ..runtime.logs import start_logging
from .commands.advise import advise
from .commands.allowed import allowed
from .commands.cached import cached
from .commands.classify import classify
from .commands.crawl import crawl, submit
from .commands.demo import demo
from .commands.export import export
from .commands.extract import extract
from .commands.import_warc import import_warc
from .commands.parser import parser
from .commands.replay import replay
from .commands.resend import dead, failed
from .commands.rules import rules
from .commands.run import run
from .commands.search import search
from .commands.sql import sql
from .commands.stats import stats
from .commands.status import status
from .commands.topics import topics
from .commands.urls import urls
from .commands.wake import wake
from .commands.why import why
from .options import FLAGS
from .printing import plain

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for panel, commands in {
    "Crawl": (crawl, submit, run, demo),
    "Look": (status, stats, why, search, cached, sql, export),
    "Operate": (replay, advise, dead, failed, wake, allowed, topics),
    "Try without services": (urls, extract),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.command("import", rich_help_panel="Crawl")(import_warc)
app.add_typer(classify, name="classify", rich_help_panel="Try without services")
app.add_typer(parser, name="parser", rich_help_panel="Operate")
app.add_typer(rules, name="rules", rich_help_panel="Operate")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tidecrawl {version('tidecrawl')}")
        raise typer.Exit


@app.callback()
def _tidecrawl(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A polite web crawler: URLs in on Kafka, pages and stats out in ClickHouse."""


def _command_first(arguments: list[str]) -> list[str]:
    """Moves shared options that stand before the command to after it."""
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] in FLAGS:
        start += 1 if "=" in arguments[start] else 2
    early, rest = arguments[:start], arguments[start:]
    words = 1
    if rest[:1] == ["rules"] and rest[1:2] not in (["-h"], ["--help"]):
        inner = _command_first(rest[1:])
        rest, words = (
            ["rules", *(inner if inner and not inner[0].startswith("-") else ["list", *rest[1:]])],
            2,
        )
    elif rest[:1] in (["parser"], ["classify"]):
        rest, words = [rest[0], *_command_first(rest[1:])], 2
    return [*rest[:words], *early, *rest[words:]]


def main() -> None:
    start_logging("tidecrawl")
    # A service manager's stop and a closed terminal end a command as Ctrl-C does. So does SIGINT where a
    # shell has set it to be ignored, as it does for a command in the background.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)
    try:
        app(_command_first(sys.argv[1:]), prog_name="tidecrawl")
    except TidecrawlError as error:
        print(f"tidecrawl: {plain(str(error))}", file=sys.stderr)
        sys.exit(error.exit_status)
