"""The options that every command that touches a crawl takes, before or after the command's name."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ...schemas.config import load_settings
from ...schemas.settings import Settings

Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The file's encoding, such as cp932. It is detected by default."),
]


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=help, rich_help_panel="Crawl options", show_default=False
    )


def _settings_of(
    *,
    data: Annotated[
        str | None, _option("--data", metavar="DIR", help="The crawl's folder; ./crawl-data by default.")
    ] = None,
    config: Annotated[Path | None, _option("--config", metavar="FILE", help="Settings, in TOML.")] = None,
    assignments: Annotated[
        list[str] | None, _option("--set", metavar="SECTION.KEY=VALUE", help="One setting; repeat for more.")
    ] = None,
    kafka: Annotated[str | None, _option("--kafka", metavar="HOST:PORT", help="Use your own Kafka.")] = None,
    clickhouse: Annotated[
        str | None, _option("--clickhouse", metavar="URL", help="Use your own ClickHouse.")
    ] = None,
    name: Annotated[
        str | None,
        _option("--name", metavar="NAME", help="Prefix of topics, and the database; crawl by default."),
    ] = None,
    networks: Annotated[
        list[str] | None,
        _option("--allow-network", metavar="CIDR", help="A non-public range that may be fetched."),
    ] = None,
) -> Settings:
    flags = {"data": data, "name": name, "kafka.servers": kafka, "clickhouse.url": clickhouse}
    given = [*(assignments or []), *(f"{key}={value}" for key, value in flags.items() if value is not None)]
    return load_settings(config, os.environ, given, networks or [])


Site = Annotated[
    str | None, typer.Option("--site", metavar="SITE", help="Only this site or host, with its subdomains.")
]
FLAGS = ("--data", "--config", "--set", "--kafka", "--clickhouse", "--name", "--allow-network")
Command = Callable[..., None]


def with_group(name: str, make: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command the options that `make` takes, and passes it the result as its argument `name`."""
    group = inspect.signature(make).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            made = make(**{key: arguments.pop(key) for key in group})
            command(**{name: made}, **arguments)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != name]
        parameters = [*own, *group.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


with_settings = with_group("settings", _settings_of)
