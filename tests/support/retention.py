"""Deletes a topic's oldest messages, as retention does."""

from confluent_kafka import TopicPartition

from tidecrawl.streams.io import clients


def delete_before(settings, topic, offsets):
    places = [TopicPartition(topic.of(settings), *each) for each in offsets.items()]
    admin = clients.connect(settings)
    for answer in admin.delete_records(places).values():
        answer.result()
