"""Reads settings. Later sources win: defaults, the TOML file, TIDECRAWL_SECTION__KEY, the command line."""

import difflib
import ipaddress
import json
import re
import tomllib
import zoneinfo
from collections.abc import Iterator, Mapping, Sequence
from configparser import ConfigParser
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin
from urllib.parse import urlsplit

import msgspec

from .errors import SettingError
from .policy.credential_scopes import read_credentials
from .policy.rules import Rule, read_rule
from .settings import Section, Settings
from .units import parse_bytes, parse_seconds

_PREFIX = "TIDECRAWL_"


class Setting(NamedTuple):
    annotated: Any
    kind: Any
    default: Any
    unit: str
    secret: bool


@cache
def catalogue() -> dict[str, Setting]:
    """Every setting, by its dotted name."""

    def walk(section: type[Section], prefix: str) -> Iterator[tuple[str, Setting]]:
        for field in msgspec.structs.fields(section):
            if isinstance(field.type, type) and issubclass(field.type, Section):
                yield from walk(field.type, f"{field.name}.")
            elif field.name not in ("rule", "credential", "given"):
                kind, extra = field.type, dict[str, str]()
                if get_origin(kind) is Annotated:
                    kind, meta = get_args(kind)
                    extra = meta.extra or {}
                setting = Setting(field.type, kind, field.default, extra.get("unit", ""), "secret" in extra)
                yield prefix + field.name, setting

    return dict(walk(Settings, ""))


def load_settings(
    file: Path | None = None,
    environment: Mapping[str, str] | None = None,
    assignments: Sequence[str] = (),
    networks: Sequence[str] = (),
) -> Settings:
    values: dict[str, Any] = {}
    for source, key, value in (
        *_from_file(file),
        *_from_environment(environment or {}),
        *_from_flags(assignments),
    ):
        if key == "rule" and source == str(file):
            values[key] = _rules(source, value)
        elif key == "credential" and source == str(file):
            values[key] = read_credentials(Path(source), value)
        else:
            values[key] = _convert(source, key, value)
    if networks:
        added = _convert("--allow-network", "fetch.allow_networks", ",".join(networks))
        values["fetch.allow_networks"] = (*values.get("fetch.allow_networks", ()), *added)
    given = frozenset(values)
    if file and not values.get("extract.folder"):
        values["extract.folder"] = str(file.absolute().parent)
    tree: dict[str, Any] = {"given": given}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[name] = value
    settings = msgspec.convert(tree, Settings)
    _check(settings)
    return settings


def _from_file(file: Path | None) -> Iterator[tuple[str, str, Any]]:
    if file is None:
        return
    try:
        raw = file.read_bytes()
        document = tomllib.loads(
            raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        )
    except OSError as error:
        raise SettingError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingError(f"{file} is not UTF-8, which TOML requires: save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{file} is not valid TOML: {error}") from None
    for name, value in document.items():
        if isinstance(value, dict) and name not in ("rule", "credential"):
            yield from ((str(file), f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield str(file), name, value


def _rules(file: str, tables: Any) -> tuple[Rule, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise SettingError(f"{file}: write each rule as a table of its own, under [[rule]]")
    return tuple(
        read_rule(table | {"source": "config"}, f"{file}, rule {n}") for n, table in enumerate(tables, 1)
    )


def _from_environment(environment: Mapping[str, str]) -> Iterator[tuple[str, str, Any]]:
    for variable, value in environment.items():
        key = variable.removeprefix(_PREFIX).lower().replace("__", ".")
        if not variable.startswith(_PREFIX):
            continue
        # Other variables share the prefix (Kubernetes adds TIDECRAWL_PORT), so only near misses are refused.
        if "." in key or key in catalogue() or key in {name.replace(".", "_") for name in catalogue()}:
            yield variable, key, value


def _from_flags(assignments: Sequence[str]) -> Iterator[tuple[str, str, Any]]:
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise SettingError(f"--set {assignment.partition(' ')[0]}: write it as section.key=value")
        yield "--set", key.strip(), value


def _nearest(key: str) -> str:
    last = key.rpartition(".")[2]
    close = difflib.get_close_matches(key, list(catalogue()), n=1, cutoff=0.85)
    same_word = [name for name in catalogue() if name.endswith("." + last)]
    return (close or difflib.get_close_matches(key, same_word or list(catalogue()), n=1, cutoff=0))[0]


def _convert(source: str, key: str, value: Any) -> Any:
    setting = catalogue().get(key)
    if setting is None:
        if key == "rules":
            raise SettingError(
                f"{source}: write each rule under [[rule]]; [rules] holds the settings for all of them"
            )
        if key.startswith("credential") or key.rpartition(".")[2] in ("headers", "cookies"):
            raise SettingError(
                f"{source}: headers, cookies and logins go under [[credential]] in the config file"
            )
        nearest = _nearest(key)
        if source.startswith(_PREFIX):
            nearest += f" ({_PREFIX}{nearest.upper().replace('.', '__')})"
        raise SettingError(f"{source}: there is no setting {key}. Did you mean {nearest}?")
    try:
        parsed = _parse(setting, value) if isinstance(value, str) else value
        return msgspec.convert(parsed, setting.annotated, strict=False)
    except (ValueError, OverflowError, msgspec.ValidationError) as error:
        shown = "that" if setting.secret else repr(value)
        raise SettingError(f"{source}: {key} cannot be {shown}: {error}") from None


def _parse(setting: Setting, text: str) -> Any:
    if setting.unit:
        return parse_seconds(text) if setting.unit == "seconds" else parse_bytes(text)
    if setting.kind is bool:
        return ConfigParser.BOOLEAN_STATES.get(text.strip().lower(), text)
    if get_origin(setting.kind) is tuple:
        if text.lstrip().startswith('["') or text.strip() == "[]":
            return json.loads(text)
        return [item.strip() for item in text.split(",") if item.strip()]
    return text


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _is_http(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _check(settings: Settings) -> None:
    """What a value's type and range do not catch."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", settings.name):
        raise SettingError(f"the name {settings.name!r} must be 1 to 64 letters, digits, _ or -")
    if settings.name.lower() in ("system", "information_schema"):
        raise SettingError(f"the name {settings.name!r} is one of ClickHouse's own databases: choose another")
    if not settings.data:
        raise SettingError("the data folder's name is empty")
    for server in settings.fetch.nameservers:
        if not (_is_address(server) or _is_address(server.rpartition(":")[0].strip("[]"))):
            raise SettingError(f"fetch.nameservers: {server!r} is not an IP address, with or without a port")
    for host in settings.fetch.insecure_hosts:
        if not re.fullmatch(r"(\*\.)?[^\s/:*]+|\[[0-9A-Fa-f:]+\]", host):
            raise SettingError(f"fetch.insecure_hosts: {host!r} is not a host such as old.example.com")
    for network in settings.fetch.allow_networks:
        try:
            ipaddress.ip_network(network, strict=False)
        except ValueError:
            raise SettingError(
                f"fetch.allow_networks: {network!r} is not a range such as 10.0.0.0/8"
            ) from None
    if not re.fullmatch(r"[A-Za-z][ -~]*", settings.fetch.user_agent):
        raise SettingError("fetch.user_agent must start with the crawler's name, and be one line of ASCII")
    if not re.fullmatch(r"[ -~]*", settings.fetch.accept_language):
        raise SettingError("fetch.accept_language must be one line of ASCII, such as ja,en;q=0.5")
    if settings.fetch.proxy and not _is_http(settings.fetch.proxy):
        raise SettingError("fetch.proxy must be an HTTP proxy's URL, such as http://proxy:3128")
    if settings.clickhouse.url and not _is_http(settings.clickhouse.url):
        raise SettingError("clickhouse.url must name the server's HTTP interface, such as http://host:8123")
    for server in filter(None, settings.kafka.servers.split(",")):
        match = re.fullmatch(r"\s*(?:\[[0-9A-Fa-f:]+\]|[\w.-]+):(\d{1,5})\s*", server)
        if match is None or not 0 < int(match[1]) < 65_536:
            raise SettingError("kafka.servers must be host:port, or several separated by commas")
    for key in ("fetch.ca_file", "kafka.ca_file", "kafka.cert_file", "kafka.key_file", "clickhouse.ca_file"):
        section, name = key.split(".")
        if (path := getattr(getattr(settings, section), name)) and not Path(path).is_file():
            raise SettingError(f"{key}: there is no file {path}")
    if zone := settings.stats.timezone:
        try:
            zoneinfo.ZoneInfo(zone)
        except (KeyError, ValueError, OSError):
            raise SettingError(
                f"stats.timezone: {zone!r} is not a time zone such as Asia/Tokyo or UTC"
            ) from None
