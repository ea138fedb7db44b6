from harness.slow_hosts import run


def test_fast_hosts_finish_while_slow_ones_that_came_first_have_hardly_begun(crawl):
    result = run(crawl, urls=500, hosts=35, delay=0.2, slow_latency=8, with_slow=True)
    assert result.violations == []
    assert result.slow_left > 150
