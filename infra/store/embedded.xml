<clickhouse>
    <!-- At the default, 50 ms, this is half of what the engine costs while idle. -->
    <memory_worker_period_ms>1000</memory_worker_period_ms>
</clickhouse>
