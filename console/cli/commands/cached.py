"""`cached`: the stored copy of one URL."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ...reports.times import report_zone
from ..options import with_settings
from ..printing import one_line, print_bytes

if TYPE_CHECKING:
    from ....schemas.messages import Fetched


@with_settings
def cached(
    settings: Settings,
    url: Annotated[str, typer.Argument(metavar="URL", help="In any spelling; the scheme may be left out.")],
    headers: Annotated[
        bool, typer.Option("--headers", help="Print the status and headers instead of the body.")
    ] = False,
) -> None:
    """Print the stored copy of a URL, or of where it redirects. It makes no request."""
    from ....infra.store import open_store
    from ....infra.store.tables.copies import locate, read_copy
    from ....schemas.bodies import unpack
    from ....schemas.urls import normalise, with_scheme
    from ....streams.io.copies import Copies
    from ...runtime.services import connected, say

    normalise(with_scheme(url.encode(errors="replace").decode()))
    with open_store(settings) as store:
        located = locate(store, settings, url)
    with connected(settings, create=False) as services, Copies(services.settings) as copies:
        fetched = read_copy(copies, located)
    when = f"{fetched.at.astimezone(report_zone(settings)):%Y-%m-%d %H:%M:%S %Z}"
    how = f"captured {when} and imported" if fetched.imported else f"fetched {when}"
    say(one_line(f"{fetched.request.url}, {how}. {located.note}".strip()))
    if headers:
        lines = [f"HTTP {fetched.status}", *(f"{name}: {value}" for name, value in fetched.headers), ""]
        print_bytes(["\n".join(lines).encode("latin-1", "replace")])
    else:
        body = unpack(fetched.body)
        print_bytes([_as_text(fetched, body).encode(errors="replace") if sys.stdout.isatty() else body])


def _as_text(fetched: "Fetched", body: bytes) -> str:
    from ....agents.content import sniffing
    from ....agents.content.encodings import decode
    from ....schemas.urls import host_of

    content_type = fetched.header("content-type")
    text, _ = decode(body, content_type, host=host_of(fetched.request.url))
    if sniffing.signature_type(body) or sniffing.sniff(text, "") == sniffing.BINARY:
        kind = sniffing.declared_type(content_type) or "binary data"
        raise InputError(f"the copy is {len(body):,} bytes of {kind}, not text: redirect it to a file")
    return text.replace("\r\n", "\n").removesuffix("\n") + "\n"
