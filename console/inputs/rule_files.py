"""Rules from a file: JSON of hosts and paths, JSON or TOML rules, or a list of domains to drop."""

import csv
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from typing import Any

from ...infra.formats.sources import ZIP, name_of, open_source
from ...infra.formats.tables import is_comment
from ...infra.formats.text import read_lines, whole_lines
from ...infra.formats.workbooks import read_sheets
from ...schemas.errors import RuleError
from ...schemas.policy.rules import Rule, read_rule
from .cells import redacted

_MAX_FAULTS_SHOWN = 10
_HEADINGS = {"domain", "domains", "site", "sites", "host", "hosts", "url", "urls", "ドメイン", "サイト"}
_ENTRY = re.compile(r"(?:https?://|\|\|)?(?:\*?\.)?([^/:^]+|\[[^\]]*\])(?::\d+)?\^?(/.*)?", re.IGNORECASE)

_Found = Iterator[tuple[str, Any]]  # a place in the file, and the fields written there


def read_rules(source: str, encoding: str | None = None) -> list[Rule]:
    """Raises RuleError, with the place of each bad one, unless all are good."""
    name, rules, faults = name_of(source), [], []
    for place, fields in _entries(source, name, encoding):
        try:
            if not isinstance(fields, dict):
                raise RuleError(
                    f"{name}, {place}: {fields if isinstance(fields, str) else 'a rule is an object'}"
                )
            rules.append(read_rule(fields, f"{name}, {place}"))
        except RuleError as error:
            faults.append(redacted(str(error)))
    if faults:
        more = [f"and {len(faults) - _MAX_FAULTS_SHOWN:,} more"] if len(faults) > _MAX_FAULTS_SHOWN else []
        raise RuleError("\n".join([*faults[:_MAX_FAULTS_SHOWN], *more, "Nothing was changed."]))
    if not rules:
        raise RuleError(f"{name} has no rule")
    return rules


def _entries(source: str, name: str, encoding: str | None) -> _Found:
    head, chunks = open_source(source)
    if head.startswith(ZIP):
        for sheet, rows in read_sheets(chunks, name):
            placed = [(f"sheet {sheet}, row {row.line}", row) for row in rows]
            yield from ((place, row.fault) for place, row in placed if row.fault)
            yield from _domain_list([(place, row.text) for place, row in placed])
        return
    lines = list(whole_lines(read_lines(chunks, name, encoding), name))
    texts = [
        (f"line {line.number}", line.text)
        for line in lines
        if line.text.strip() and not is_comment(line.text)
    ]
    whole = "\n".join("" if is_comment(line.text) else line.text for line in lines)
    if re.search(r"^\s*\[\[rule\]\]", whole, re.MULTILINE):
        try:
            yield from ((f"rule {n}", fields) for n, fields in enumerate(tomllib.loads(whole)["rule"], 1))
        except tomllib.TOMLDecodeError as error:
            raise RuleError(f"{name} is not valid TOML: {error}") from None
    elif re.match(r'\s*(\{|\[\s*["{\]])', whole):
        yield from _json(whole, name)
    else:
        yield from _domain_list(texts)


def _json(text: str, name: str) -> _Found:
    decoder, at = json.JSONDecoder(object_pairs_hook=_merged), 0
    while start := re.compile(r"\S").search(text, at):
        try:
            document, at = decoder.raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise RuleError(f"{name} is not valid JSON: {error}") from None
        if isinstance(document, list):
            for n, each in enumerate(document, 1):
                yield f"entry {n}", _domain(each) if isinstance(each, str) else each
        elif isinstance(document, dict) and document.keys().isdisjoint(Rule.__struct_fields__):
            yield from _paths(document)
        elif len(text) < 1 << 20:
            yield f"line {text.count(chr(10), 0, start.start()) + 1}", document
        else:  # Counting lines again for each document of a large file would take too long.
            yield f"byte {at}", document


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A host that is written twice keeps both lists."""
    merged: dict[str, Any] = {}
    for key, value in pairs:
        are_lists = isinstance(merged.get(key), list) and isinstance(value, list)
        merged[key] = merged[key] + value if are_lists else value
    return merged


def _paths(hosts: dict[str, Any]) -> _Found:
    for host, paths in hosts.items():
        where = {"site": host[2:]} if host.startswith("*.") else {"host": host}
        for n, path in enumerate(paths if isinstance(paths, list) else [paths], 1):
            is_path = isinstance(path, str) and path and host
            fields = where | _path_fields(path) | {"action": "drop"} if is_path else "expected a host's path"
            yield f"{host}, path {n}", fields


def _path_fields(path: str) -> dict[str, str]:
    if path == "/":
        return {}
    return {"glob": path if "*" in path else f"{path}*"} if re.search(r"[*?]", path) else {"path": path}


def _domain_list(lines: list[tuple[str, str]]) -> _Found:
    """The first word of each line, or of the column headed `domain`. Lines above the first are titles."""
    begun, column = False, 0
    for place, text in lines:
        cells = [cell.strip().lower() for cell in re.split(r"[\t,;]", text.replace('"', ""))]
        if not begun and (headed := [n for n, cell in enumerate(cells) if cell in _HEADINGS]):
            column = headed[0]
            continue
        if column:
            row = next(csv.reader([text], delimiter=max("\t,;", key=text.count)))
            text = "".join(row[column : column + 1])
        words = [
            word.strip("\"'")
            for word in re.split(r"[\s,;、]+", unicodedata.normalize("NFKC", text.partition(" #")[0]))
        ]
        words = [word for word in words if word]
        if words[1:] and words[0] in ("0.0.0.0", "127.0.0.1"):  # a hosts file
            words = words[1:]
        if not words or (not begun and "." not in words[0]):
            continue
        begun = True
        all_domains = all("." in word and not word.replace(".", "").isdigit() for word in words)
        for word in words if all_domains else words[:1]:
            yield place, _domain(word)


def _domain(text: str) -> dict[str, str] | str:
    match = _ENTRY.fullmatch(text.strip())
    if match is None or not re.search(r"[.。\[]|^localhost$", match[1]):
        return f"{text!r} is not a domain such as example.com"
    return {"site": match[1], **_path_fields(match[2] or "/"), "action": "drop"}
