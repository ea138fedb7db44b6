-- What the console reads: each minute's figures, each host's state, and the panels for ClickHouse's dashboard page.

-- When rows of a minute were last written. A minute is counted again if its rollup is from an earlier touch.
CREATE TABLE IF NOT EXISTS touch_rows (
    minute DateTime('UTC') CODEC(Delta, ZSTD),
    touch UInt64 DEFAULT toUnixTimestamp64Micro(now64(6))
)
ENGINE = ReplacingMergeTree(touch) ORDER BY minute
SETTINGS $durable;

-- `latencies` is a histogram with a cell for each value of two significant digits.
CREATE TABLE IF NOT EXISTS rollup_rows (
    minute DateTime('UTC') CODEC(Delta, ZSTD),
    touch UInt64,
    requests UInt64, fetched UInt64, ok UInt64, extracted UInt64, items UInt64, unread UInt64,
    failed UInt64, disallowed UInt64, dropped UInt64, duplicates UInt64, bytes UInt64,
    statuses Array(UInt16),
    status_counts Array(UInt32),
    latencies Array(UInt32)
)
ENGINE = ReplacingMergeTree(touch) ORDER BY minute
SETTINGS $durable;

INSERT INTO touch_rows (minute) SELECT minute FROM stats_per_minute;

CREATE TABLE IF NOT EXISTS host_rows (
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    at DateTime64(6, 'UTC'),
    queued UInt64,
    delay Float64,
    lane LowCardinality(String),
    breaker LowCardinality(String),
    until DateTime('UTC'),
    reason String CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(at) ORDER BY host
SETTINGS $durable;

CREATE VIEW IF NOT EXISTS hosts AS SELECT * FROM host_rows FINAL;

CREATE TABLE IF NOT EXISTS robots_rows (
    host String CODEC(ZSTD),
    origin String CODEC(ZSTD),
    at DateTime64(6, 'UTC'),
    status UInt16,
    text String CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(at) ORDER BY (host, origin)
SETTINGS index_granularity = 256, $durable;

CREATE TABLE IF NOT EXISTS dashboard_rows (
    position UInt16,
    dashboard String,
    title String,
    query String
)
ENGINE = ReplacingMergeTree ORDER BY position
SETTINGS $durable;

CREATE VIEW IF NOT EXISTS dashboards AS SELECT dashboard, title, query FROM dashboard_rows FINAL ORDER BY position;
