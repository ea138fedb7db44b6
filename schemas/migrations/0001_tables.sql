-- Each `_rows` table is keyed by what identifies its message, so a redelivered one replaces itself, and is
-- read through a view that applies FINAL. A statement may run twice, or in two sinks at once.
--
-- Inserts and merges are synced to disk, which is what lets replaced parts go after seconds, not minutes.

-- Not partitioned: a newer fetch must meet the older one, however far apart they are. Granules are small, since one
-- page's text is read with all the others of its granule.
CREATE TABLE IF NOT EXISTS page_rows (
    url String CODEC(ZSTD),
    url_key UUID,
    submitted_url String CODEC(ZSTD),
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    title String CODEC(ZSTD),
    text String CODEC(ZSTD),
    language LowCardinality(String),
    date String CODEC(ZSTD),
    author String CODEC(ZSTD),
    description String CODEC(ZSTD),
    canonical_url String CODEC(ZSTD),
    encoding LowCardinality(String),
    depth UInt32,
    meta Map(String, String) CODEC(ZSTD),
    fetch_id String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC'),
    extracted_at DateTime64(6, 'UTC'),
    extractor LowCardinality(String),
    replayed Bool,
    version UInt128 MATERIALIZED
        bitShiftLeft(toUInt128(toUnixTimestamp64Micro(fetched_at)), 64)
        + toUInt128(toUnixTimestamp64Micro(extracted_at)),
    INDEX by_url url TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version) ORDER BY (site, url_key)
SETTINGS index_granularity = 64, merge_max_block_size = 1024, $durable;

CREATE TABLE IF NOT EXISTS fetch_rows (
    id String CODEC(ZSTD),
    request_id String CODEC(ZSTD),
    url String CODEC(ZSTD),
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    purpose LowCardinality(String),
    status UInt16,
    error LowCardinality(String),
    bytes UInt64 CODEC(T64, ZSTD),
    latency_ms UInt32 CODEC(T64, ZSTD),
    attempt UInt32,
    content_type String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD),
    INDEX by_url url TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(fetched_at) ORDER BY (fetched_at, id)
SETTINGS $durable;

-- The fetches that gave a page. page_rows forgets all but a URL's newest.
CREATE TABLE IF NOT EXISTS extraction_rows (
    fetch_id String CODEC(ZSTD),
    site String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD)
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(fetched_at) ORDER BY (fetched_at, fetch_id)
SETTINGS $durable;

CREATE TABLE IF NOT EXISTS outcome_rows (
    id String CODEC(ZSTD),
    request_id String CODEC(ZSTD),
    url String CODEC(ZSTD),
    submitted_url String CODEC(ZSTD),
    final_url String CODEC(ZSTD),
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    outcome LowCardinality(String),
    reason LowCardinality(String),
    detail String CODEC(ZSTD),
    status UInt16,
    purpose LowCardinality(String),
    priority Int32,
    depth UInt32,
    meta Map(String, String) CODEC(ZSTD),
    at DateTime64(6, 'UTC') CODEC(Delta, ZSTD),
    INDEX by_url url TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(at) ORDER BY (at, id)
SETTINGS $durable;

-- Finds an outcome by any spelling of its URL, its submitted URL or its redirect's target.
CREATE TABLE IF NOT EXISTS outcome_keys (
    url_key UUID,
    id String CODEC(ZSTD),
    at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(at) ORDER BY (url_key, id, at)
SETTINGS index_granularity = 1024, $durable;

CREATE TABLE IF NOT EXISTS dead_rows (
    id String,
    at DateTime64(6, 'UTC'),
    stage LowCardinality(String),
    topic LowCardinality(String),
    partition Int32,
    offset Int64,
    reason String CODEC(ZSTD),
    key String CODEC(ZSTD),
    value String CODEC(ZSTD),
    truncated Bool
)
ENGINE = ReplacingMergeTree ORDER BY id
SETTINGS $durable;

CREATE TABLE IF NOT EXISTS item_rows (
    url String CODEC(ZSTD),
    url_key UUID,
    site String CODEC(ZSTD),
    sku String,
    name String CODEC(ZSTD),
    brand String,
    price Nullable(Decimal(18, 4)),
    currency LowCardinality(String),
    category LowCardinality(String),
    image String CODEC(ZSTD),
    fields Map(String, String) CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC'),
    extracted_at DateTime64(6, 'UTC'),
    version UInt128 MATERIALIZED
        bitShiftLeft(toUInt128(toUnixTimestamp64Micro(fetched_at)), 64)
        + toUInt128(toUnixTimestamp64Micro(extracted_at))
)
ENGINE = ReplacingMergeTree(version) ORDER BY (site, url_key, sku)
SETTINGS $durable;

CREATE VIEW IF NOT EXISTS pages AS SELECT * EXCEPT url_key FROM page_rows FINAL;

CREATE VIEW IF NOT EXISTS fetches AS SELECT * FROM fetch_rows FINAL;

CREATE VIEW IF NOT EXISTS outcomes AS SELECT * FROM outcome_rows FINAL;

CREATE VIEW IF NOT EXISTS dead AS SELECT * FROM dead_rows FINAL;

CREATE VIEW IF NOT EXISTS items AS SELECT * EXCEPT url_key FROM item_rows FINAL;

-- Counted when read, since a summing view would count a redelivered row again. A condition on `minute`
-- reaches each table's primary key.
CREATE VIEW IF NOT EXISTS stats_per_minute AS
SELECT
    minute,
    sum(fetched) AS fetched, sum(extracted) AS extracted, sum(failed) AS failed, sum(dropped) AS dropped,
    sum(duplicates) AS duplicates, sum(bytes) AS bytes, sum(requests) AS requests, sum(ok) AS ok,
    sum(disallowed) AS disallowed, sum(unread) AS unread, toUInt64(0) AS items
FROM (
    SELECT
        toStartOfMinute(fetched_at) AS minute,
        countIf(status != 0) AS fetched, 0 AS extracted, 0 AS failed, 0 AS dropped,
        0 AS duplicates, sum(bytes) AS bytes, count() AS requests, 0 AS ok,
        0 AS disallowed, 0 AS unread
    FROM fetch_rows FINAL GROUP BY minute
    UNION ALL
    SELECT
        toStartOfMinute(fetched_at) AS minute,
        0 AS fetched, count() AS extracted, 0 AS failed, 0 AS dropped,
        0 AS duplicates, 0 AS bytes, 0 AS requests, 0 AS ok,
        0 AS disallowed, 0 AS unread
    FROM extraction_rows FINAL GROUP BY minute
    UNION ALL
    SELECT
        toStartOfMinute(at) AS minute,
        0 AS fetched, 0 AS extracted, countIf(outcome = 'failed') AS failed, countIf(outcome = 'dropped') AS dropped,
        countIf(outcome = 'duplicate') AS duplicates, 0 AS bytes, 0 AS requests, countIf(outcome = 'fetched') AS ok,
        countIf(outcome = 'disallowed') AS disallowed, countIf(outcome = 'unread') AS unread
    FROM outcome_rows FINAL WHERE purpose != 'robots' GROUP BY minute
)
GROUP BY minute;
