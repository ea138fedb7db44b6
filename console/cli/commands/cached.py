"""`cached`: the stored copy of one URL."""

import sys
from typing import Annotated

import typer

from ....agents.content import sniffing
from ....agents.content.encodings import decode
from ....schemas.bodies import unpack
from ....schemas.errors import InputError
from ....schemas.messages import Fetched
from ....schemas.settings import Settings
from ....schemas.urls import host_of
from ...reports.cached import cached_response
from ...reports.filters import report_zone, show_moment
from ...reports.text import one_line
from ..options import flag, with_settings
from ..printing import print_bytes, say


@with_settings
def cached(
    settings: Settings,
    url: Annotated[str, typer.Argument(metavar="URL", help="In any spelling; the scheme may be left out.")],
    headers: Annotated[bool, flag("--headers", "Print the status and headers instead of the body.")] = False,
    plain: Annotated[bool, flag("--plain", "The server's response, even if it was rendered.")] = False,
) -> None:
    fetched, note = cached_response(settings, url, plain=plain or headers)
    when = show_moment(fetched.at, report_zone(settings))
    how = f"captured {when} and imported" if fetched.imported else f"fetched {when}"
    if fetched.rendered_from:
        how += ", as the browser rendered it; --plain gives the server's response"
    say(one_line(f"{fetched.request.url}, {how}. {note}".strip()))
    if headers:
        lines = [f"HTTP {fetched.status}", *(f"{name}: {value}" for name, value in fetched.headers), ""]
        print_bytes(["\n".join(lines).encode("latin-1", "replace")])
    else:
        body = unpack(fetched.body)
        print_bytes([_as_text(fetched, body).encode(errors="replace") if sys.stdout.isatty() else body])


def _as_text(fetched: Fetched, body: bytes) -> str:
    content_type = fetched.header("content-type")
    text, _ = decode(body, content_type, host=host_of(fetched.request.url))
    if sniffing.signature_type(body) or sniffing.sniff(text, "") == sniffing.BINARY:
        kind = sniffing.declared_type(content_type) or "binary data"
        raise InputError(f"the copy is {len(body):,} bytes of {kind}, not text: redirect it to a file")
    return text.replace("\r\n", "\n").removesuffix("\n") + "\n"
