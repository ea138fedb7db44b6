"""Sends URLs to a running crawl with a plain Kafka client, and prints each one's result as it comes.

tidecrawl run                      # prints Kafka's address
python examples/own_producer.py HOST:PORT https://example.com/ https://example.com/absent
"""

import argparse
import json
import uuid

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

parser = argparse.ArgumentParser()
parser.add_argument("kafka")
parser.add_argument("urls", nargs="+")
parser.add_argument("--name", default="crawl", help="the crawl's name, with which its topics begin")
arguments = parser.parse_args()
job, results = f"batch-{uuid.uuid4().hex[:8]}", f"{arguments.name}.results"

# Note where `results` ends before producing, so that no result is missed and no old one is read.
consumer = Consumer({"bootstrap.servers": arguments.kafka, "group.id": job, "enable.auto.commit": False})
places = [TopicPartition(results, n) for n in consumer.list_topics(results, 30).topics[results].partitions]
if not places:
    raise SystemExit(f"There is no topic {results}: start the crawl first.")
for place in places:
    place.offset = consumer.get_watermark_offsets(place, 30)[1]
consumer.assign(places)


def check_delivery(error, message):
    if error:
        raise KafkaException(error)


# `meta` comes back with the result, whatever becomes of the URL, so it can hold your own key.
waiting = {str(row): url for row, url in enumerate(arguments.urls)}
producer = Producer({"bootstrap.servers": arguments.kafka, "enable.idempotence": True})
for row, url in waiting.items():
    line = {"url": url, "job": job, "meta": {"row": row}}
    producer.produce(f"{arguments.name}.urls", json.dumps(line), on_delivery=check_delivery)
producer.flush()

while waiting:
    if (message := consumer.poll(1)) is None:
        continue
    if message.error():
        raise KafkaException(message.error())
    result = json.loads(message.value())
    # A message can come twice, and other jobs' results are on the topic too.
    if result["job"] == job and waiting.pop(result["meta"]["row"], None) is not None:
        print(result["meta"]["row"], result["result"], result["final_url"], result["reason"], flush=True)
consumer.close()
