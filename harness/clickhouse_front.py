"""ClickHouse's HTTP interface on loopback, over chDB, for testing the client where there is no server.

    python -m harness.clickhouse_front FOLDER [--port N] [--password TEXT] [--certificate PEM]

It prints its URL once it listens. The PEM file holds the key and the certificate.
"""

import argparse
import base64
import re
import ssl
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from tidecrawl.infra.store.engines.in_process import Engine
from tidecrawl.infra.store.engines.statement import Statement
from tidecrawl.infra.store.errors import Refusal

TAG = "frontexceptiontag"


@contextmanager
def running_front(folder, *, port=0, password="", certificate=None):
    """Yields the process, with its address as `.url`, and kills it afterwards."""
    command = [sys.executable, __file__, str(folder), f"--port={port}", f"--password={password}"]
    command += [f"--certificate={certificate}"] if certificate else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url, "the ClickHouse front did not start"
            yield process
        finally:
            process.kill()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        if urlsplit(self.path).path == "/ping":
            self.answer(200, b"Ok.\n")
        else:
            self.do_POST()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if login.partition(":")[2] != self.server.password:
            self.refuse(403, 516, "Authentication failed: password is incorrect. (AUTHENTICATION_FAILED)")
            return
        started = False
        try:
            with closing(self.server.engine.run(self.statement(body))) as chunks:
                for chunk in filter(None, chunks):
                    if not started:
                        self.send_response(200)
                        self.send_header("Transfer-Encoding", "chunked")
                        self.send_header("X-ClickHouse-Exception-Tag", TAG)
                        self.end_headers()
                        started = True
                    self.chunk(chunk)
        except Refusal as refusal:
            if not started:
                self.refuse(500, refusal.code, refusal.message)
                return
            text = f"Code: {refusal.code}. DB::Exception: {refusal.message}\n"
            self.chunk(f"\r\n__exception__\r\n{TAG}\r\n{text}{len(text)} {TAG}\r\n__exception__\r\n".encode())
            self.close_connection = True
            return
        if started:
            self.chunk(b"")
        else:
            self.answer(200, b"")

    def statement(self, body):
        options = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        if boundary := self.headers.get_boundary():  # how the client sends long parameters
            for part in body.decode().split(f"--{boundary}")[1:-1]:
                head, _, value = part.partition("\r\n\r\n")
                options[re.search(r'name="(.*?)"', head)[1]] = value.removesuffix("\r\n")
            body = b""
        database = options.get("database", "")
        if insert := re.fullmatch(r"(?s)(INSERT .*) FORMAT (\w+)", options.get("query", "")):
            return Statement(sql=insert[1], format=insert[2], data=body, database=database)
        return Statement(
            sql=options.get("query", "") + body.decode(),
            format=self.headers.get("X-ClickHouse-Format", "TabSeparated"),
            database=database,
            parameters={name[6:]: Escaped(text) for name, text in options.items() if name[:6] == "param_"},
            streamed=True,
        )

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def refuse(self, status, code, message):
        self.answer(status, f"Code: {code}. DB::Exception: {message}\n".encode(), code)

    def answer(self, status, body, code=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if code is not None:
            self.send_header("X-ClickHouse-Exception-Code", str(code))
        self.end_headers()
        self.wfile.write(body)


class Escaped(str):
    """A parameter as the client sent it, which the engine must not escape again."""

    def translate(self, _):
        return str(self)


class Front(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*arguments)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--password", default="")
    parser.add_argument("--certificate")
    arguments = parser.parse_args()
    engine = Engine(arguments.folder)
    front = Front(("127.0.0.1", arguments.port), Handler)
    front.engine, front.password = engine, arguments.password
    if arguments.certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(arguments.certificate)
        front.socket = context.wrap_socket(front.socket, server_side=True, do_handshake_on_connect=False)
    print(f"http{'s' if arguments.certificate else ''}://127.0.0.1:{front.server_address[1]}", flush=True)
    with suppress(KeyboardInterrupt):
        front.serve_forever()


if __name__ == "__main__":
    main()
