"""Which settings reach a topic that exists."""

import pytest

from tidecrawl.schemas.config import load_settings
from tidecrawl.schemas.settings import DAY, GIB, MIB
from tidecrawl.streams.admin.topics import Topic, changes_for, plan


def after(topic, *commands):
    """The topic's configuration once it has been made by the first command's settings and met the others'."""
    first, *later = (load_settings(assignments=each.split()) for each in commands)
    config = plan(first, topic).config
    for settings in (first, *later):
        config |= changes_for(settings, topic, config)
    return config


@pytest.mark.parametrize(
    ("topic", "commands", "key", "expected"),
    [
        (Topic.URLS, ["kafka.retention=1d", "kafka.retention=14d"], "retention.ms", 14_000 * DAY),
        (Topic.URLS, ["kafka.retention=90d", "kafka.retention=14d"], "retention.ms", 14_000 * DAY),
        (Topic.URLS, ["kafka.retention=90d", "", "cache.retention=30d"], "retention.ms", 90_000 * DAY),
        (Topic.FETCHED, ["cache.retention=1h", "cache.retention=30d"], "retention.ms", 30_000 * DAY),
        (Topic.FETCHED, ["cache.retention=1h", "cache.retention=30d"], "segment.ms", 1000 * DAY),
        (Topic.FETCHED, ["cache.max_bytes=8MiB", "cache.max_bytes=50GiB"], "retention.bytes", 50 * GIB // 12),
        (Topic.FETCHED, ["cache.max_bytes=8MiB", "cache.max_bytes=50GiB"], "segment.bytes", 128 * MIB),
        (Topic.FETCHED, ["cache.max_bytes=8MiB", ""], "retention.bytes", 8 * MIB // 12),
        (Topic.FETCHED, ["cache.max_bytes=8MiB", ""], "segment.bytes", MIB),
        (Topic.FETCHED, ["", "cache.max_bytes=480MiB"], "segment.bytes", 10 * MIB),
        (
            Topic.PAGES,
            ["kafka.max_message_bytes=1MiB", "kafka.max_message_bytes=16MiB"],
            "max.message.bytes",
            16 * MIB,
        ),
    ],
)
def test_a_given_setting_takes_effect_even_at_its_default_and_a_forgotten_one_does_not(
    topic, commands, key, expected
):
    assert int(after(topic, *commands)[key]) == expected
