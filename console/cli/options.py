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


def flag(name: str, help: str, **details: Any) -> Any:
    return typer.Option(name, help=help, **details)


def option(metavar: str, help: str, *names: str, **details: Any) -> Any:
    """It is named after its parameter, unless `names` are given. Typer needs them if `metavar` is that name too."""
    return typer.Option(*names, metavar=metavar, help=help, **details)


def _shared(metavar: str, help: str, name: str) -> Any:
    return option(metavar, help, name, rich_help_panel="Crawl options", show_default=False)


Encoding = Annotated[
    str | None, option("NAME", "The file's encoding, such as cp932. It is detected by default.")
]


def _settings_of(
    *,
    data: Annotated[
        str | None, _shared("DIR", "The crawl's folder; ./crawl-data by default.", "--data")
    ] = None,
    config: Annotated[Path | None, _shared("FILE", "Settings, in TOML.", "--config")] = None,
    assignments: Annotated[
        list[str] | None, _shared("SECTION.KEY=VALUE", "One setting; repeat for more.", "--set")
    ] = None,
    kafka: Annotated[str | None, _shared("HOST:PORT", "Use your own Kafka.", "--kafka")] = None,
    clickhouse: Annotated[str | None, _shared("URL", "Use your own ClickHouse.", "--clickhouse")] = None,
    name: Annotated[
        str | None, _shared("NAME", "Prefix of topics, and the database; crawl by default.", "--name")
    ] = None,
    networks: Annotated[
        list[str] | None, _shared("CIDR", "A non-public range that may be fetched.", "--allow-network")
    ] = None,
) -> Settings:
    flags = {"data": data, "name": name, "kafka.servers": kafka, "clickhouse.url": clickhouse}
    given = [*(assignments or []), *(f"{key}={value}" for key, value in flags.items() if value is not None)]
    return load_settings(config, os.environ, given, networks or [])


Site = Annotated[str | None, option("SITE", "Only this site or host, with its subdomains.", "--site")]
Json = Annotated[bool, flag("--json", "A JSON line each.")]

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
