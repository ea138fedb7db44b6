"""What a worker does with one body: find its links, and give each its verdict."""

import re
from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Document

from ...schemas.bodies import unpack
from ...schemas.errors import UrlError
from ...schemas.messages import Purpose, Request
from ...schemas.output.links import Kind, Link, Verdict
from ...schemas.policy.file_endings import NOT_A_PAGE, ending_of
from ...schemas.policy.walks import follows_links, is_within, scope_of
from ...schemas.urls import host_of, normalise, site_of, target_of, try_normalise
from ..content import sniffing
from ..content.anchors import MAX_LINKS, anchors_of, tidy
from ..content.directives import robots_directives
from ..content.encodings import decode
from ..content.parsing import parse
from ..content.soft_404.pages import is_soft_404
from . import frames, shops
from .listings import TEXT, Listing
from .traps import Traps
from .worker_messages import Job, Outlink, Reading

SITEMAP_TTL = 3600
MAX_NESTING = 5

_FREE = (Kind.NEXT, Kind.PRODUCT)  # links that use up no depth
_HOME = re.compile(r"/(?:(?:index|default)\.\w+)?(?:\?.*)?", re.IGNORECASE)
_OPENS_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+)?html", re.IGNORECASE)


def read(job: Job) -> Reading:
    """Raises MessageError if the stored body is corrupt."""
    body, request = unpack(job.packed), job.request
    content_type = ", ".join(value for name, value in job.headers if name == "content-type")
    is_page = _OPENS_HTML.match(body) or sniffing.document_type(body, "")
    listing = None if is_page else Listing(body, content_type)
    meant = request.purpose is Purpose.SITEMAP or not request.parent
    if listing and listing.kind and (meant or listing.kind != TEXT):
        if listing.is_large and not job.long_deadline:
            return Reading(is_large=True)
        return _read_listing(job, listing, meant)
    if request.purpose is Purpose.SITEMAP:
        detail = (listing and listing.fault) or "it is no sitemap, RSS feed or Atom feed"
        return Reading(reason="not_a_sitemap", detail=detail)
    reading = _read_page(job, body, content_type)
    named = {outlink.link.target: outlink for outlink in _named_sitemaps(job, reading.outlinks)}
    reading.outlinks = [
        *(outlink for outlink in reading.outlinks if outlink.link.target not in named),
        *named.values(),
    ]
    return reading


def wants_sitemaps(request: Request) -> bool:
    if request.parent:
        return False
    if request.walk and request.walk.sitemaps is not None:
        return request.walk.sitemaps
    return request.depth >= 2 and any(
        _HOME.fullmatch(target_of(url)) for url in (request.url, *request.chain)
    )


def _read_page(job: Job, body: bytes, content_type: str) -> Reading:
    request, declared = job.request, sniffing.text_type(sniffing.declared_type(content_type))
    readable = not declared or declared in (sniffing.HTML, sniffing.XHTML) or sniffing.is_xml(declared)
    if not readable or sniffing.signature_type(body):
        return Reading()
    source, encoding = decode(body, content_type, host=host_of(request.url))
    if (kind := sniffing.sniff(source, declared, request.url)) not in (sniffing.HTML, sniffing.XHTML):
        return Reading()
    tree = parse(source, xhtml=kind == sniffing.XHTML)
    if is_soft_404(tree, request.url):
        return Reading()
    links, cut = anchors_of(tree, request.url, encoding, continued=request.next_page, routes=job.rendered)
    meta = [(tag.attr("name") or "", tag.attr("content") or "") for tag in tree.select("meta[name]")]
    nofollow = "nofollow" in robots_directives(meta, job.headers, job.user_agent)
    scope = scope_of(request)
    if request.walk and (request.walk.products or request.walk.next_css or request.walk.next_text):
        shops.mark(request, request.walk, tree, links)
    framed = [link for link in links if link.kind is Kind.FRAME] if tree.select_one("frameset") else []
    for link in links:
        link.verdict = _verdict(job, link, scope, nofollow, is_frame=bool(framed) and link.kind is Kind.FRAME)
    if framed:
        return Reading(
            _frames(request, framed)
            + [Outlink(link, max(0, request.depth - 1)) for link in links if link.kind is not Kind.FRAME]
        )
    shops.skip_filters(request, links)

    outlinks = [Outlink(link, request.depth - (link.kind not in _FREE)) for link in links]
    if chosen := [each for each in outlinks if each.link.verdict is Verdict.FOLLOWED and _is_page(each.link)]:
        ours = [link for link in links if link.verdict is not Verdict.OUT_OF_SCOPE and _is_page(link)]
        traps = Traps(request.url, request.trail, ours, _visible_text(tree), job.at)
        for outlink in chosen:
            outlink.link.trap, outlink.trail = traps.judge(outlink.link)
            outlink.link.verdict = Verdict.TRAP if outlink.link.trap else Verdict.FOLLOWED
    if cut:
        return Reading(outlinks, "cut", f"only its first {MAX_LINKS:,} links were read")
    return Reading(outlinks)


def _frames(request: Request, links: list[Link]) -> list[Outlink]:
    is_too_deep = frames.nesting_of(request) >= frames.MAX_NESTING
    followed = [link for link in links if link.verdict is Verdict.FOLLOWED]
    for link in followed[0 if is_too_deep else frames.MAX_FRAMES :]:
        link.verdict, link.trap = Verdict.TRAP, "frames"
    return [
        Outlink(link, request.depth, trail=frames.trail_of_frames(request), is_frame=True) for link in links
    ]


def _is_page(link: Link) -> bool:
    return link.kind is not Kind.SITEMAP


def _verdict(job: Job, link: Link, scope: str, nofollow: bool, *, is_frame: bool) -> Verdict:
    request = job.request
    if _is_page(link) and not is_within(scope, link.target):
        return Verdict.OUT_OF_SCOPE
    if nofollow or link.verdict is Verdict.NOFOLLOW:
        return Verdict.NOFOLLOW
    if not _is_page(link):
        return Verdict.FOLLOWED if wants_sitemaps(request) else Verdict.NO_SITEMAPS
    if ending_of(link.target) in NOT_A_PAGE:
        return Verdict.NOT_A_PAGE
    if not (request.depth or is_frame or (frames.is_linked(request) and link.kind in _FREE)):
        return Verdict.NO_DEPTH
    return Verdict.FOLLOWED


def _visible_text(tree: Document) -> str:
    """With its pictures, which are all that differs between the pages of a gallery."""
    pictures = [(node.attr("src") or "").partition("?")[0][:300] for node in tree.select("img[src]")]
    tree.remove("script, style, noscript")
    # Digits become letters, so that a picture's name is not taken for a token or for the page's own number.
    mark = " ".join(pictures).translate(str.maketrans("0123456789", "ghijklmnop"))
    return f"{' '.join(tree.strings)} {mark}"


def _named_sitemaps(job: Job, outlinks: list[Outlink]) -> Iterator[Outlink]:
    """Those of robots.txt and of the page's head. They may be on any host; what they list is held to the scope."""
    request = job.request
    if not wants_sitemaps(request):
        return
    guess = ["/sitemap.xml"] if request.walk and request.walk.sitemaps else []
    links = [
        each.link for each in outlinks if not _is_page(each.link) and each.link.verdict is Verdict.FOLLOWED
    ]
    for text in job.sitemaps or guess:
        with suppress(UrlError):
            links.append(Link(normalise(text, request.url), kind=Kind.SITEMAP))
    yield from (
        _sitemap_outlink(link, request, 0, request.at) for link in links if link.target != request.url
    )


def _sitemap_outlink(link: Link, request: Request, nesting: int, began: float, changed: float = 0) -> Outlink:
    # `since` makes a sitemap expire early. A `ttl` would be inherited by the pages that it lists.
    return Outlink(link, request.depth, max(changed, began - SITEMAP_TTL), (nesting + 1, int(began)))


def _read_listing(job: Job, listing: Listing, meant: bool) -> Reading:
    """One that is not `meant` was reached by an ordinary link, and its entries are links like any other."""
    request, scope = job.request, scope_of(job.request)
    nesting, began = 0, request.at
    if request.purpose is Purpose.SITEMAP and len(request.trail) == 2:
        nesting, began = abs(request.trail[0]), max(abs(request.trail[1]), request.since)
    sites = {site_of(host_of(url)) for url in (request.url, request.seed) if url}
    if not (follows_links(request) if meant else request.depth):
        usual = Verdict.NO_DEPTH
    elif not meant and request.walk and request.walk.sitemaps is False:
        usual = Verdict.NO_SITEMAPS
    else:
        usual = Verdict.FOLLOWED
    outlinks: dict[str, Outlink] = {}
    for entry in listing.entries():
        target = try_normalise(entry.url, request.url)
        if not target or target in outlinks or target == request.url:
            continue
        # Many sitemaps say "now" of every page, which must not fetch again what this walk has just fetched.
        changed = min(entry.changed, began)
        link = Link(target, entry.title and tidy(entry.title), Kind.ENTRY, usual)
        if not (is_within(scope, target) or (entry.is_sitemap and site_of(host_of(target)) in sites)):
            link.verdict = Verdict.OUT_OF_SCOPE
        if not entry.is_sitemap:
            outlinks[target] = Outlink(link, max(0, request.depth - 1), changed)
            continue
        link.kind = Kind.SITEMAP
        if nesting >= MAX_NESTING and link.verdict is Verdict.FOLLOWED:
            link.verdict, link.trap = Verdict.TRAP, "nested_sitemaps"
        outlinks[target] = _sitemap_outlink(link, request, nesting, began, changed)
    if listing.fault:
        return Reading([*outlinks.values()], "cut", f"{listing.fault}; {len(outlinks):,} URLs were read")
    return Reading([*outlinks.values()])
