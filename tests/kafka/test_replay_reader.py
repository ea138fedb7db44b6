"""Reading a fixed span of a topic for a replay."""

import time
from datetime import UTC, datetime

from tests.support.retention import delete_before
from tidecrawl.streams.admin.offsets import Offsets
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.replay import Reader, holdings, spans_of
from tidecrawl.streams.io.submitter import Submitter


def test_a_reader_keeps_to_its_end_and_tells_what_retention_took(live_settings):
    settings, offsets = live_settings, Offsets(clients.connect(live_settings), live_settings)

    def send(numbers):
        with Submitter(settings) as submitter:
            for number in numbers:
                submitter.send(Topic.PAGES, b"", b"%d" % number, 0)
        time.sleep(0.01)
        return datetime.now(UTC)

    def missing(since):
        spans = spans_of(settings, offsets, [Topic.PAGES], since, None)
        return [each.deleted for each in holdings(settings, offsets, spans)]

    early, middle = datetime.now(UTC), send(range(10))
    assert (missing(early), missing(middle)) == ([0], [])
    send(range(10, 20))
    spans = spans_of(settings, offsets, [Topic.PAGES], None, None)
    send(range(20, 30))
    delete_before(settings, Topic.PAGES, {0: 4})
    with Reader(settings, spans) as reader:
        batches = [[int(message.value) for message in batch] for batch in reader.batches(10)]
    assert batches == [list(range(4, 14)), list(range(14, 20))] and reader.overtaken == 4
    assert (missing(None), missing(early), missing(middle)) == ([4], [4], [])
