"""`tidecrawl extract`: reads saved pages with the crawl's own extractor, and no services."""

import json
import sys
from decimal import Decimal
from typing import Annotated

import typer
from msgspec.structs import asdict, replace

from ....agents.content.text.results import Content, Unread
from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ...extracting import Extracted, extract_files
from ..options import flag, option, with_settings


@with_settings
def extract(
    settings: Settings,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Saved pages or documents, or .gz of them. - is standard input."
        ),
    ],
    markdown: Annotated[bool, flag("--markdown", "Also give the text as Markdown.")] = False,
    product: Annotated[bool, flag("--product", "Also give the page's product, or null.")] = False,
    url: Annotated[str, option("URL", "Where the files come from, for their relative links.", "--url")] = "",
) -> None:
    if markdown:
        settings = replace(settings, extract=replace(settings.extract, markdown=True))
    shown = {"markdown": settings.extract.markdown, "fields": settings.extract.analyses, "product": product}
    shown |= {"html": False, "link_digests": False}

    def print_line(result: Extracted) -> None:
        line = {name: value for name, value in _fields(result).items() if shown.get(name, True)}
        text = json.dumps(line, ensure_ascii=False, default=_number)
        # A file's name need not be Unicode; its lone surrogates come out as JSON escapes.
        sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")
        sys.stdout.buffer.flush()

    if unopened := extract_files(settings, files, print_line, url=url, product=product):
        raise InputError(f"{unopened:,} of {len(files):,} files could not be opened; their lines say why")


def _fields(result: Extracted) -> dict[str, object]:
    content = result.content
    known = content if isinstance(content, Content) else content.known or Content()
    fields = {"file": result.file, **asdict(known), "product": result.product}
    del fields["need"]
    if result.product_error:
        fields["product_error"] = result.product_error
    if isinstance(content, Unread):
        fields |= {"error": content.detail, "reason": content.reason}
    return fields


def _number(price: Decimal) -> float:
    return int(price) if price == int(price) else float(price)
