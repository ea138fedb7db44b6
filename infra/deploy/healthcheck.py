"""The image's health check: status 0 if every stage that runs in the data folder answers /health with 200.

It takes its settings from the environment.
"""

import http.client
import os
import sys

from tidecrawl.infra.processes.locks import is_held
from tidecrawl.infra.processes.monitor import LOOP_TIMEOUT, port_of
from tidecrawl.schemas.config import load_settings


def main() -> None:
    settings = load_settings(environment=os.environ)
    if not settings.monitor.port:
        sys.exit("monitor.port is not set")
    # The supervisor keeps a slot's lock while its worker is down, so a crashed stage is noticed too.
    workers = [
        lock.stem.rpartition(".")[2] for lock in settings.folder.glob("workers/*.lock") if is_held(lock)
    ]
    if not workers:
        sys.exit(f"no stage runs in {settings.folder}")
    address = settings.monitor.address.strip("[]")
    address = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    for worker in workers:
        connection = http.client.HTTPConnection(
            address, port_of(settings.monitor.port, worker), LOOP_TIMEOUT + 1
        )
        try:
            connection.request("GET", "/health")
            response = connection.getresponse()
            if response.status != 200:
                sys.exit(f"{worker}: {response.read().decode().strip()}")
        except (OSError, http.client.HTTPException) as error:
            sys.exit(f"{worker}: {error}")


if __name__ == "__main__":
    main()
