"""What `crawl`, `demo` and `status` say of results and of what is still waiting."""

import shlex
import time
from collections.abc import Iterator, Sequence

from ...infra.browser.finding import missing
from ...infra.store.reports.totals import Totals
from ...schemas.policy.jobs import JobState
from ...schemas.settings import Settings
from ...schemas.state.status import CrowdedAddress, FloodedHost, ParkedHost
from ...schemas.units import show_bytes, show_seconds
from ..jobs.listing import JobStatus

_MOST_REASONS = 5
_MOST_HOSTS = 10
_KINDS = (
    "unchanged",
    "redirected",
    "duplicate",
    "disallowed",
    "dropped",
    "failed",
    "unread",
    "unwalked",
    "unparsed",
)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def results(totals: Totals, seconds: float) -> Iterator[str]:
    items = f" and {counted(totals.items, 'item')}" if totals.items else ""
    yield (
        f"{counted(totals.pages, 'page')}{items} from {counted(totals.requests, 'request')} "
        f"({show_bytes(totals.bytes)}) in {show_seconds(seconds)}"
    )
    if totals.rendered:
        yield f"  {totals.rendered:,} rendered in the browser"
    for kind in _KINDS:
        reasons = [f"{n:,} {reason}" for (outcome, reason), n in totals.outcomes.items() if outcome == kind]
        if reasons:
            more = ", …" if len(reasons) > _MOST_REASONS else ""
            yield f"  {totals.count(kind):,} {kind}: {', '.join(reasons[:_MOST_REASONS])}{more}"
    if seen := totals.outcomes.get(("duplicate", "seen")):
        were, them = ("was", "it") if seen == 1 else ("were", "them")
        yield f"{counted(seen, 'URL')} {were} already seen and not fetched again; --refresh asks for {them} again."
    if totals.outcomes.get(("failed", "address_refused")):
        yield "Addresses that are not public are refused; --allow-network CIDR lets a range through."
    if any(reason == "login_expired" for _, reason in totals.outcomes):
        yield (
            "A login has expired or was refused. Renew its [[credential]], then run `tidecrawl failed --reason "
            "login_expired --resend` and `tidecrawl crawl`; or crawl again with --refresh and a new --header."
        )
    if totals.outcomes.get(("waiting", "login_expired")):
        yield "Its host is paused after many 403s; `tidecrawl wake HOST` ends the pause."
    if totals.lost:
        yield lost(totals.lost)


def job_lines(job: JobStatus) -> Iterator[str]:
    yield f"Job {job.job} is {job.state}, with {counted(job.pages, 'page')}."
    yield from ignored_fields(job.ignored_fields)


def _name_of(jobs: Sequence[JobStatus]) -> str:
    return shlex.quote(jobs[0].job) if len(jobs) == 1 else "NAME"


def job_option(jobs: Sequence[JobStatus]) -> str:
    return f" --job {_name_of(jobs)}" if jobs else ""


def how_to_go_on(jobs: Sequence[JobStatus], *, stopped: bool, goes_on: bool) -> str:
    """For a `crawl` that leaves URLs waiting. `goes_on` says that other commands run the crawl."""
    if paused := [job for job in jobs if job.state is JobState.PAUSED]:
        then = "" if goes_on else ", and then `tidecrawl crawl`,"
        return f"`tidecrawl jobs resume {_name_of(paused)}`{then} lets it go on."
    if not goes_on:
        return f"{'Stopped. ' * stopped}`tidecrawl crawl` resumes."
    stop = f": `tidecrawl jobs cancel {_name_of(jobs)}` stops its requests" if jobs else ""
    return f"{'Stopped watching. ' * stopped}The running crawl goes on{stop}."


def ignored_fields(counts: dict[str, int]) -> Iterator[str]:
    if counts:
        shown = [f"{name} ({counted(count, 'URL')})" for name, count in counts.items()]
        yield f"Unknown fields were ignored: {', '.join(shown[:_MOST_REASONS])}{', …' * (len(shown) > _MOST_REASONS)}"


def without_browser(totals: Totals, settings: Settings) -> Iterator[str]:
    if count := totals.outcomes.get(("unread", "needs_browser")):
        yield f"{counted(count, 'page')} need{'s' * (count == 1)} a browser."
        yield from (f"  {step}" for step in steps_to_render(settings))


def steps_to_render(settings: Settings) -> list[str]:
    """What brings in the pages whose outcome is `needs_browser`."""
    steps = [missing(settings.render)]
    if settings.render.mode == "never":
        steps.append("render.mode is never: set it to auto, or add a rule with --render auto.")
    steps.append("`tidecrawl replay render` renders what was missed, unless a rule says --render never.")
    return list(filter(None, steps))


def lost(messages: int) -> str:
    return (
        f"LOST: retention deleted {counted(messages, 'message')} unread; `tidecrawl dead --reason LOST:` says "
        "where. Submit the input again, and raise kafka.retention, cache.retention or cache.max_bytes."
    )


def drain_seconds(host: FloodedHost) -> float | None:
    """How long its queue would take if no more URLs came."""
    return host.urls / host.draining if host.draining > 0 else None


def flooded(hosts: Sequence[FloodedHost]) -> Iterator[str]:
    if not hosts:
        return
    yield "Flooded: these hosts get URLs faster than politeness lets them be fetched."
    for host in hosts[:_MOST_HOSTS]:
        seconds = drain_seconds(host)
        drain = "not draining" if seconds is None else f"{show_seconds(seconds)} to drain if no more come"
        yield (
            f"  {host.host}: {counted(host.urls, 'URL')}, {host.arriving:,.2f} a second in and "
            f"{host.draining:,.2f} out; {drain}"
        )
    if len(hosts) > _MOST_HOSTS:
        yield "  and more hosts"
    yield "  Send fewer, or cap their queues with queue.max_age or queue.max_per_host."


def crowded(addresses: list[CrowdedAddress]) -> Iterator[str]:
    for each in addresses[:_MOST_HOSTS]:
        yield f"  {counted(each.hosts, 'host')} waiting for the server address {each.address}, which {each.cause}"


def parked(hosts: list[ParkedHost], retrying: int) -> Iterator[str]:
    now = time.time()
    for host in hosts[:_MOST_HOSTS]:
        wait = f"for {show_seconds(host.until - now)}" if host.until > now else "until the crawl runs again"
        yield f"  {host.host}: {counted(host.urls, 'URL')} parked {wait} ({host.reason})"
    if len(hosts) > _MOST_HOSTS:
        yield "  and more hosts"
    if retrying:
        yield f"  {counted(retrying, 'URL')} to be tried again"
