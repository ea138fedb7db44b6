"""What a URL waits for, read from the frontier's log, since a place in a queue leaves no outcome."""

import time
from contextlib import suppress

from ...agents.fetch.jobs.keys import lane_key
from ...schemas.errors import InputError, MessageError, ServiceError
from ...schemas.rendering import RenderJob
from ...schemas.settings import Settings
from ...schemas.state.frontier import HOST, URL, HostRecord, Step, UrlRecord, decode_record
from ...schemas.state.hosts import Hosts
from ...schemas.state.status import ADDRESS_WAIT, Backlog
from ...schemas.units import show_seconds
from ...schemas.urls import domain_of, fingerprint, host_of, normalise
from ...streams.admin.offsets import Offsets
from ...streams.admin.topics import Topic, partition_of
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.io.follow import read_to_end
from ..runtime.services import Services, connected


def waits_for(settings: Settings, urls: list[str]) -> str:
    """A sentence on the first of these URLs that waits, or on what else may hold it up. Empty if nothing does."""
    try:
        with connected(settings) as services:
            for url in urls:
                if sentence := _in_frontier(services.settings, url) or _for_browser(services, url):
                    return sentence
            lags = Offsets(services.admin, services.settings).lags()
    except InputError:
        return ""
    except ServiceError as error:
        return f"Whether it is queued is unknown: {error}"
    late = [f"{stage} ({lag.behind:,})" for stage, lag in lags.items() if lag.behind]
    return (
        f"It may be among the messages that these stages have yet to read: {', '.join(late)}." if late else ""
    )


def _for_browser(services: Services, url: str) -> str:
    settings, host = services.settings, host_of(url := normalise(url))
    partition = partition_of(host, settings.kafka.partitions)
    start = Offsets(services.admin, settings).committed("render").get((Topic.RENDERS, partition))
    if start is None:
        return ""
    ahead = 0
    for _, key, value in read_to_end(settings, Topic.RENDERS, start, partition=partition):
        if value and key == host.encode():
            with suppress(MessageError):
                if decode(RenderJob, value).fetched.request.url == url:
                    behind = f", behind at most {ahead:,} of its host's pages" if ahead else ""
                    return f"Waiting: {url} needs its scripts run, and is queued for the browser{behind}."
            ahead += 1
    return ""


def _in_frontier(settings: Settings, url: str) -> str:
    host = host_of(url := normalise(url, keep_route=True))
    partition = partition_of(domain_of(host), settings.kafka.partitions)
    report, host_key = _latest_report(settings, partition), HOST + host.encode()
    # Each job queues the URL in a record of its own.
    url_keys = {URL + lane_key(job, fingerprint(url)) for job in ("", *(report.jobs if report else ()))}
    entries = read_to_end(settings, Topic.FRONTIER_STATE, partition=partition)
    found = {key: value for _, key, value in entries if key in url_keys or key == host_key}
    records = [decode_record(UrlRecord, value) for key in url_keys if (value := found.get(key))]
    if not (records := [each for each in records if each.step is not Step.DONE]):
        return ""
    orders, now = Control(settings).load().jobs, time.time()

    def lateness(each: UrlRecord) -> tuple[bool, bool, float, int]:
        return each.request.job in orders.cancelled, each.request.job in orders.paused, each.due, each.order

    record = min(records, key=lateness)
    job = record.request.job
    if job in orders.cancelled:
        return f"Waiting: {url} is about to be dropped, since its job {job} was cancelled."
    if job in orders.paused:
        return f"Waiting: {url} is queued for the job {job}, which is paused; `tidecrawl jobs resume` lets it go on."
    if record.step is Step.RETRYING and record.due > now:
        sentence = f"Waiting: try {record.tries + 1} of {url} is due in {show_seconds(record.due - now)}."
    else:
        sentence = f"Waiting: {url} is in the queue of {host}, with priority {record.request.priority}."
    if job:
        sentence += f" Its job is {job}."
    if (value := found.get(host_key)) and (held := decode_record(HostRecord, value)).not_before > now:
        sentence += f" The host is left alone for {show_seconds(held.not_before - now)} ({held.reason or 'its delay'})."
    elif record.step is Step.QUEUED and (reason := _reported_reason(settings, host)).startswith(ADDRESS_WAIT):
        sentence += f" The host takes turns with others: {reason}."
    if report and host in report.behind_rendering:
        sentence += " The host's pages wait for the render stage to catch up."
    return sentence


def _latest_report(settings: Settings, partition: int) -> Backlog | None:
    reports = {key: value for _, key, value in read_to_end(settings, Topic.STATUS)}
    report = reports.get(f"frontier/{partition}".encode())
    return decode(Backlog, report) if report else None


def _reported_reason(settings: Settings, host: str) -> str:
    """A wait for an address is not in the frontier's log, since a restart ends it."""
    quoted = f'"{host}"'.encode()
    entries = read_to_end(settings, Topic.HOSTS)
    reports = (decode(Hosts, value) for _, _, value in entries if value and quoted in value)
    reasons = ((each.at, state.reason) for each in reports for state in each.states if state.host == host)
    return max(reasons, default=(None, ""))[1]
