"""The `tidecrawl` command."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ...schemas.errors import TidecrawlError
from ..runtime.logs import start_logging
from .catalogue import PANELS, PLACES
from .options import FLAGS, flag
from .printing import say

if TYPE_CHECKING:
    from ..crawling import WebConsole

_COMMANDS = {name: summary for commands in PANELS.values() for name, summary in commands.items()}


def load_command(name: str) -> Any:
    """Imports the command's module, and gives the command with its options."""
    summary = _COMMANDS[name]
    module, _, attribute = PLACES.get(name, f"{name}:{name}").partition(":")
    command = getattr(import_module(f".commands.{module}", __package__), attribute)
    parent = typer.Typer()
    if isinstance(command, typer.Typer):
        parent.add_typer(command, name=name, help=summary)
    else:
        parent.command(name, help=summary)(command)
    return typer.main.get_group(parent).commands[name]


class _LazyCommands(TyperGroup):
    """Imports only the command that runs, since importing them all takes over a second."""

    def __init__(self, **details: Any) -> None:
        super().__init__(**details)
        for panel, commands in PANELS.items():
            for name, summary in commands.items():
                self.add_command(TyperCommand(name, help=summary, rich_help_panel=panel))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in _COMMANDS:
            self.add_command(load_command(args[0]))
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_LazyCommands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # It is slow to import.

        print(f"tidecrawl {version('tidecrawl')}")
        raise typer.Exit


@app.callback()
def _tidecrawl(
    _: Annotated[bool, flag("--version", "Show the version.", callback=_show_version)] = False,
) -> None:
    """A polite web crawler: URLs in on Kafka, pages and stats out in ClickHouse."""


def _command_first(arguments: list[str]) -> list[str]:
    """Moves shared options that stand before the command to after it."""
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] in FLAGS:
        start += 1 if "=" in arguments[start] else 2
    early, rest = arguments[:start], arguments[start:]
    words = 1
    if rest[:1] in (["rules"], ["jobs"]) and rest[1:2] not in (["-h"], ["--help"]):
        inner = _command_first(rest[1:])
        has_command = inner and not inner[0].startswith("-")
        rest, words = [rest[0], *(inner if has_command else ["list", *rest[1:]])], 2
    elif rest[:1] in (["parser"], ["classify"]):
        rest, words = [rest[0], *_command_first(rest[1:])], 2
    return [*rest[:words], *early, *rest[words:]]


def main(web_console: "WebConsole") -> None:
    """Commands that serve the web console find it in their context's `obj`."""
    start_logging("tidecrawl")
    # By default the collector runs hundreds of times during a command's imports, and finds nothing.
    gc.set_threshold(20_000)
    # Each of NumPy's threads would otherwise spin for 2**28 cycles when it starts, and after each use.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # A service manager's stop and a closed terminal end a command as Ctrl-C does. So does SIGINT where a
    # shell has set it to be ignored, as it does for a command in the background.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)
    try:
        app(_command_first(sys.argv[1:]), prog_name="tidecrawl", obj=web_console)
    except TidecrawlError as error:
        say(f"tidecrawl: {error}")
        sys.exit(error.exit_status)
