"""Reading a stage's `/health` and `/metrics`."""

import httpx
from prometheus_client.parser import text_string_to_metric_families


def get(port, path):
    return httpx.get(f"http://127.0.0.1:{port}{path}", timeout=60, trust_env=False)


def samples(response, stage):
    found = [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]
    assert all(sample.labels == {"stage": stage} for sample in found)
    return {sample.name: sample.value for sample in found}
