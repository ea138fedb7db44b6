from types import SimpleNamespace

import pytest

from tidecrawl.streams.runner import throughput


@pytest.mark.parametrize("memory", [1.0, 5.0])
def test_a_steady_stream_gives_its_rate_and_silence_fades_it(monkeypatch, memory):
    now = 1000.0
    monkeypatch.setattr(throughput, "time", SimpleNamespace(monotonic=lambda: now))
    meter = throughput.Throughput(memory)
    assert meter.a_second() == 0
    for _ in range(5000):
        now += 0.01
        meter.add(2)
    assert meter.a_second() == pytest.approx(200, rel=0.01)
    now += memory
    assert meter.a_second() == pytest.approx(73.6, rel=0.01)
