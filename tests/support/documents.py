"""Small PDF and Office files, written from their specifications, and a way to read them."""

import io
import zipfile
from datetime import UTC, datetime

from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.schemas.bodies import pack

OOXML = "http://schemas.openxmlformats.org"
RELATIONS = f"{OOXML}/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{RELATIONS}" '
    f'xmlns:p="{OOXML}/presentationml/2006/main" xmlns:v="urn:schemas-microsoft-com:vml"'
)


def read(body, content_type="", url="https://example.com/files/a", **asked):
    body = body.encode() if isinstance(body, str) else body
    at = datetime(2025, 1, 1, tzinfo=UTC)
    return read_body(pack(body), at, url, content_type, "", Asked(markdown=True, **asked))


def shown(text, x, y, size=10, font="Helvetica"):
    """The operators that draw a line. The font `Japanese` is Helvetica, with square glyphs and other meanings."""
    string = text if font == "Japanese" else text.encode("cp1252").hex()
    return f"BT /{font} {size} Tf {x} {y} Td <{string}> Tj ET\n"


def pdf(*pages, info="", trailer="", page_keys=""):
    used = sorted({ord(each) for page in pages for each in page if not each.isascii()})
    codes = {each: f"{code:02x}" for code, each in enumerate(used, 48)}
    pages = [page.translate(codes) for page in pages]
    pairs = "".join(f"1 beginbfchar <{code}> <{each:04x}> endbfchar\n" for each, code in codes.items())
    fonts = "".join(
        f"/{name} <</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>"
        for name in ("Helvetica", "Courier")
    )
    widths = f"/FirstChar 48/LastChar 126/Widths[{'1000 ' * 79}]"
    fonts += f"/Japanese <</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 4 0 R{widths}>>"
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 600 800]/Resources<</Font<<{fonts}>>>>>>",
        f"<<{info}>>",
        _stream(f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange\n{pairs}endcmap"),
    ]
    for page in pages:
        objects += [f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R{page_keys}>>", _stream(page)]
    body, index = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    ending = f"trailer\n<</Size {size}/Root 1 0 R/Info 3 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{index}{ending}".encode()


def _stream(data):
    return f"<</Length {len(data)}>>\nstream\n{data}\nendstream"


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(body):
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def relations(**targets):
    each = (
        f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{"".join(each)}</Relationships>'


def docx(body, parts=()):
    return zipped(
        {
            "_rels/.rels": relations(officeDocument="word/document.xml"),
            "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relations(footnotes="footnotes.xml"),
            **dict(parts),
        }
    )
