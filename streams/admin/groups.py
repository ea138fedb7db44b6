"""What Kafka says of consumer groups.

This goes through aiokafka. Every call of librdkafka's admin client that needs a group's coordinator can crash the
process while that coordinator is moving or starting (librdkafka issue 5040).
"""

import asyncio
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.protocol.admin import DescribeGroupsRequest_v3, DescribeGroupsResponse_v3

from ...schemas.errors import ServiceError
from ...schemas.settings import Kafka, Settings
from ..io.clients import TIMEOUT

_OPERATIONS = {"Read": 3, "Describe": 8}  # their bits in a response

# aiokafka 0.14 reads this response as an older one, which has no rights in it.
DescribeGroupsRequest_v3.RESPONSE_TYPE = DescribeGroupsResponse_v3


class Group(NamedTuple):
    members: int
    allowed: frozenset[str]  # what this user may do
    member_ids: tuple[str, ...] = ()  # each begins with its worker's instance


def tls_context(kafka: Kafka) -> ssl.SSLContext | None:
    if not kafka.protocol.endswith("ssl"):
        return None
    context = ssl.create_default_context(cafile=kafka.ca_file or None)
    if kafka.cert_file:
        context.load_cert_chain(kafka.cert_file, kafka.key_file or None)
    return context


def describe_groups(settings: Settings, names: list[str]) -> dict[str, Group]:
    deadline = time.monotonic() + TIMEOUT
    while True:
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller's may have an event loop already
                return thread.submit(asyncio.run, _describe(settings.kafka, names)).result()
        except (errors.KafkaError, OSError) as error:
            if time.monotonic() > deadline:
                raise ServiceError(f"cannot describe the consumer groups: {error!r}") from None
        time.sleep(0.1)


async def _describe(kafka: Kafka, names: list[str]) -> dict[str, Group]:
    admin = AIOKafkaAdminClient(
        bootstrap_servers=[server.strip() for server in kafka.servers.split(",")],
        client_id="tidecrawl",
        request_timeout_ms=int(TIMEOUT * 1000 / 3),
        security_protocol=kafka.protocol.upper(),
        ssl_context=tls_context(kafka),
        sasl_mechanism=kafka.sasl_mechanism,
        sasl_plain_username=kafka.username,
        sasl_plain_password=kafka.password,
    )
    try:
        await admin.start()
        return {name: await _describe_one(admin, name) for name in names}
    finally:
        await admin.close()


async def _describe_one(admin: AIOKafkaAdminClient, name: str) -> Group:
    try:
        [response] = await admin.describe_consumer_groups([name], include_authorized_operations=True)
        code, *_, members, bits = response.groups[0]
        if code:
            raise errors.for_code(code)(name)
    except errors.GroupAuthorizationFailedError:
        return Group(0, frozenset())
    # A negative number says that the broker does not report rights.
    allowed = frozenset(operation for operation, bit in _OPERATIONS.items() if bits < 0 or bits >> bit & 1)
    return Group(len(members), allowed, tuple(member[0] for member in members))
