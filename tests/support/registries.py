"""A schema registry over HTTP, and Avro messages that refer to it."""

import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import fastavro

LINK = {"type": "record", "name": "Link", "fields": [{"name": "url", "type": ["null", "string"]}]}
EVENT = {"type": "record", "name": "Event", "fields": [{"name": "link", "type": "Link"}]}
SCHEMAS = {
    "/schemas/ids/1": {"schema": json.dumps(LINK)},
    "/schemas/ids/2": {"schema": json.dumps(EVENT), "references": [{"subject": "link", "version": 1}]},
    "/subjects/link/versions/1": {"schema": json.dumps(LINK)},
}


def avro(number, url):
    data = io.BytesIO()
    fastavro.schemaless_writer(data, LINK, {"url": url})
    return b"\0" + number.to_bytes(4) + data.getvalue()


@contextmanager
def running_registry():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.fault or (200 if self.path in SCHEMAS else 404))
            self.end_headers()
            if not server.fault:
                self.wfile.write(json.dumps(SCHEMAS.get(self.path, {"error_code": 40403})).encode())

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.url = 0, f"http://user:hush@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
