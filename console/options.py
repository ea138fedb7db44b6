"""The options that every command that touches a crawl takes, before or after the command's name."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schemas.config import load_settings


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=help, rich_help_panel="Crawl options", show_default=False
    )


def _crawl_options(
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
) -> None:
    """Only its signature is used."""


_SHARED = inspect.signature(_crawl_options).parameters
FLAGS = ("--data", "--config", "--set", "--kafka", "--clickhouse", "--name", "--allow-network")


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the shared options, and passes it the result as its first argument, `settings`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {key: arguments.pop(key) for key in _SHARED}
        flags = {
            "data": given["data"],
            "name": given["name"],
            "kafka.servers": given["kafka"],
            "clickhouse.url": given["clickhouse"],
        }
        assignments = [
            *(given["assignments"] or []),
            *(f"{key}={value}" for key, value in flags.items() if value is not None),
        ]
        command(load_settings(given["config"], os.environ, assignments, given["networks"] or []), **arguments)

    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*own, *_SHARED.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
