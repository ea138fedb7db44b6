"""The log on stderr. Faust and the Kafka clients log only when TIDECRAWL_DEBUG is set."""

import logging
import os
import sys

from ..reports.text import plain


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(plain(self.format(record)), file=sys.stderr, flush=True)
        except OSError:
            self.handleError(record)


def start_logging(process: str) -> None:
    debug = bool(os.environ.get("TIDECRAWL_DEBUG"))
    handler = _Handler()
    who = f"{process} %(name)s" if debug else process
    handler.setFormatter(
        logging.Formatter(f"%(asctime)s %(levelname)s {who}: %(message)s", "%Y-%m-%d %H:%M:%S")
    )
    logging.basicConfig(level=logging.INFO if debug else logging.WARNING, handlers=[handler], force=True)
    logging.raiseExceptions = False
    logging.getLogger("tidecrawl").setLevel(logging.INFO)
    if not debug:
        # They log each retry of an outage. What matters reaches us as an exception.
        for name in ("faust", "mode", "aiokafka", "rdkafka", "asyncio", "urllib3", "clickhouse_connect"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
