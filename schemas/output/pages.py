"""What the extract stage makes of a response."""

from datetime import datetime

from msgspec import Struct

from ..credentials import without_credentials
from ..messages import FORMAT, Copy


class Page(Struct, kw_only=True):
    """On `pages`: what was read from one fetch. A repeat has the same `fetch_id`."""

    v: int = FORMAT
    fetch_id: str
    fetched_at: datetime
    extracted_at: datetime
    extractor: str  # the version of what made it
    replayed: bool = False
    imported: bool = False  # from a WARC file, where `fetched_at` is the time of its capture
    rendered: bool = False  # read from the document that a browser made of the response
    document: Copy | None = None  # where that document stands
    url: str
    submitted_url: str
    host: str
    site: str
    depth: int  # links followed from the seed
    title: str
    text: str
    language: str
    date: str  # YYYY-MM-DD, or empty
    author: str
    description: str
    canonical_url: str
    encoding: str
    # article, forum, product, collection, listing, documentation, service or document; empty in older pages
    page_type: str = ""
    signature: str = ""  # the same for two pages with the same content
    link_digests: list[str] = []  # of its links and products, for the learner to compare pages by
    noindex: bool = False  # the page asks to be left out of search results
    markdown: str = ""  # the main text, if `extract.markdown` is on
    fields: dict[str, str] = {}  # from the functions in `extract.analyses`
    meta: dict[str, str] = {}
    awaits_render: bool = False  # the browser has been asked for it, and may give a page that replaces it

    def __post_init__(self) -> None:
        url, self.url = self.url, without_credentials(self.url)
        if url != self.url:  # an older stored page has credentials in its URL, and so in its links
            self.markdown = self.markdown.replace(url[: url.index("@") + 1], url[: url.index("//") + 2])
        self.submitted_url = without_credentials(self.submitted_url)
        self.canonical_url = without_credentials(self.canonical_url)
