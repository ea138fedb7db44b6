<clickhouse>
    <!-- At the default, 50 ms, this is half of what the engine costs while idle. -->
    <memory_worker_period_ms>1000</memory_worker_period_ms>
    <merge_tree>
        <merge_tree_clear_old_parts_interval_seconds>10</merge_tree_clear_old_parts_interval_seconds>
    </merge_tree>
</clickhouse>
