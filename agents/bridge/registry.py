"""Messages in a schema registry's wire format: a zero byte, a schema's id in four bytes, then the data."""

import io
import json
import ssl
from typing import Any
from urllib.parse import quote

import httpx

from ...schemas.errors import MessageError, ServiceError, SettingError
from ..admission.submissions import parse_json

_NO_SUCH_SCHEMA = 40403


class RegistryUnavailableError(ServiceError):
    """The registry gave no answer about a schema, which says nothing about the message."""


class Registry:
    def __init__(self, address: str, ca_file: str = "") -> None:
        try:
            import fastavro
        except ImportError:
            raise SettingError(
                "source.schema_registry needs the avro extra: pip install 'tidecrawl[avro]'"
            ) from None
        try:
            url = httpx.URL(address)
            if url.scheme not in ("http", "https") or not url.host:
                raise ValueError
        except (httpx.InvalidURL, ValueError):
            raise SettingError("source.schema_registry must be a URL such as http://registry:8081") from None
        context = ssl.create_default_context()
        if ca_file:
            context.load_verify_locations(ca_file)
        self._avro = fastavro
        self._name = f"the schema registry at {url.netloc.decode()}"
        # The password is kept out of the URL, which httpx logs.
        self._client = httpx.Client(
            base_url=url.copy_with(userinfo=b""),
            auth=(url.username, url.password) if url.userinfo else None,
            verify=context,
            trust_env=False,
            timeout=10,
        )
        self._schemas: dict[int, Any] = {}  # None for JSON Schema, whose data needs no schema to be read

    def decode(self, value: bytes) -> Any:
        if len(value) < 5:
            raise MessageError("it starts like Avro, but is too short to name a schema")
        number = int.from_bytes(value[1:5])
        if number not in self._schemas:
            self._schemas[number] = self._schema(number)
        if (schema := self._schemas[number]) is None:
            return parse_json(value[5:])
        try:
            return self._avro.schemaless_reader(io.BytesIO(value[5:]), schema)
        except Exception as error:  # fastavro raises whatever bad data trips
            raise MessageError(f"not valid Avro for schema {number}: {error!r}") from None

    def _schema(self, number: int) -> Any:
        entry = self._get(f"schemas/ids/{number}")
        kind = entry.get("schemaType", "AVRO")
        if kind == "JSON":
            return None
        if kind != "AVRO":
            raise MessageError(f"schema {number} is {kind}, and only Avro and JSON are read")
        return self._parse(entry, {}, set())

    def _parse(self, entry: dict[str, Any], named: dict[str, Any], seen: set[str]) -> Any:
        for reference in entry.get("references") or []:
            path = f"subjects/{quote(reference['subject'], safe='')}/versions/{reference['version']}"
            if path not in seen:
                seen.add(path)
                self._parse(self._get(path), named, seen)
        try:
            return self._avro.parse_schema(json.loads(entry["schema"]), named)
        except Exception as error:
            raise MessageError(f"its Avro schema cannot be read: {error!r}") from None

    def _get(self, path: str) -> dict[str, Any]:
        try:
            response = self._client.get(path)
        except httpx.HTTPError as error:
            raise RegistryUnavailableError(f"cannot reach {self._name}: {error}") from None
        if response.status_code in (401, 403):
            raise SettingError(
                f"{self._name} refused access ({response.status_code}): "
                "give source.schema_registry as https://user:password@host"
            )
        try:
            entry = dict(response.json())
        except (ValueError, TypeError):
            entry = {}
        # Any server can answer 404. Only the registry's own code says that the schema is not there.
        if entry.get("error_code") == _NO_SUCH_SCHEMA:
            raise MessageError(f"{self._name} has no {path}")
        if response.status_code != 200 or "schema" not in entry:
            raise RegistryUnavailableError(
                f"{self._name} answered {response.status_code} and no schema for {path}"
            )
        return entry
