-- Products: as each fetch gave them, as they stand now, their prices over time, and the parsers that read them.

-- `shown` has each filled field as short text, which is what upkeep goes by.
CREATE TABLE IF NOT EXISTS candidate_rows (
    site String CODEC(ZSTD),
    position UInt16,
    url String CODEC(ZSTD),
    url_key UUID,
    key String CODEC(ZSTD),
    sku String CODEC(ZSTD),
    name String CODEC(ZSTD),
    brand String CODEC(ZSTD),
    price Nullable(Decimal(18, 4)),
    list_price Nullable(Decimal(18, 4)),
    currency LowCardinality(String),
    availability LowCardinality(String),
    description String CODEC(ZSTD),
    images Array(String) CODEC(ZSTD),
    breadcrumbs Array(String) CODEC(ZSTD),
    fields Map(String, String) CODEC(ZSTD),
    faults Map(String, String) CODEC(ZSTD),
    meta Map(String, String) CODEC(ZSTD),
    fetch_id String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC'),
    parsed_at DateTime64(6, 'UTC'),
    reader LowCardinality(String),
    parser UInt32,
    replayed Bool,
    shown Map(LowCardinality(String), String) CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(parsed_at) ORDER BY (site, url_key, fetched_at, position)
SETTINGS index_granularity = 1024, $durable;

CREATE VIEW IF NOT EXISTS candidates AS
SELECT * EXCEPT (url_key, position, shown) FROM candidate_rows FINAL ORDER BY fetched_at DESC LIMIT 1 BY site, key;

-- The sink merges each item with its row. A site's items pass through one partition, so one sink does that.
CREATE TABLE IF NOT EXISTS product_rows (
    site String CODEC(ZSTD),
    key_id UUID,
    url String CODEC(ZSTD),
    url_key UUID,
    key String CODEC(ZSTD),
    sku String CODEC(ZSTD),
    name String CODEC(ZSTD),
    brand String CODEC(ZSTD),
    price Nullable(Decimal(18, 4)),
    list_price Nullable(Decimal(18, 4)),
    currency LowCardinality(String),
    availability LowCardinality(String),
    description String CODEC(ZSTD),
    images Array(String) CODEC(ZSTD),
    breadcrumbs Array(String) CODEC(ZSTD),
    fields Map(String, String) CODEC(ZSTD),
    faults Map(String, String) CODEC(ZSTD),
    meta Map(String, String) CODEC(ZSTD),
    fetch_id String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC'),
    parsed_at DateTime64(6, 'UTC'),
    reader LowCardinality(String),
    parser UInt32,
    replayed Bool,
    category LowCardinality(String),
    image String CODEC(ZSTD),
    judged_at DateTime64(6, 'UTC'),
    judge LowCardinality(String),
    stale Array(LowCardinality(String)),
    state Enum8('listed', 'unlisted', 'renamed'),
    revision UInt64
)
ENGINE = ReplacingMergeTree(revision) ORDER BY (site, key_id)
SETTINGS index_granularity = 256, $durable;

-- Nothing ever filled it, and its key kept a product under three categories apart.
DROP TABLE IF EXISTS item_rows;

-- The search index already knows which URLs have gone.
CREATE OR REPLACE VIEW items AS
SELECT
    * EXCEPT (key_id, url_key, state, revision, gone_key, gone_at), parsed_at AS extracted_at,
    toBool(state = 'unlisted' OR ifNull(gone_at > fetched_at, false)) AS gone
FROM product_rows AS p FINAL
LEFT JOIN (
    SELECT url_key AS gone_key, fetched_at AS gone_at FROM search_versions FINAL
    WHERE state = 'gone' AND site IN (SELECT site FROM product_rows)
) AS g ON url_key = gone_key
WHERE state != 'renamed';

-- The latest value that a function took from the URL that it asked for.
CREATE TABLE IF NOT EXISTS answer_rows (
    site String CODEC(ZSTD),
    key_id UUID,
    field String,
    fetched_at DateTime64(6, 'UTC'),
    item String CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(fetched_at) ORDER BY (site, key_id, field)
SETTINGS index_granularity = 256, $durable;

CREATE TABLE IF NOT EXISTS price_rows (
    site String CODEC(ZSTD),
    key String CODEC(ZSTD),
    at DateTime64(6, 'UTC'),
    price Nullable(Decimal(18, 4)),
    list_price Nullable(Decimal(18, 4)),
    currency LowCardinality(String),
    availability LowCardinality(String),
    parsed_at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(parsed_at) ORDER BY (site, key, at)
SETTINGS $durable;

CREATE VIEW IF NOT EXISTS item_history AS SELECT * EXCEPT parsed_at FROM price_rows FINAL;

CREATE TABLE IF NOT EXISTS judged_rows (
    fetched_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD),
    key_id UUID
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(fetched_at) ORDER BY (fetched_at, key_id)
SETTINGS $durable;

CREATE TABLE IF NOT EXISTS parser_rows (
    site String,
    version UInt32,
    at DateTime64(6, 'UTC'),
    note String,
    document String CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(at) ORDER BY (site, version)
SETTINGS $durable;

CREATE VIEW IF NOT EXISTS parsers AS SELECT * FROM parser_rows FINAL;

-- As before, with items.
CREATE OR REPLACE VIEW counted_minutes AS
SELECT
    minute,
    sum(fetched) AS fetched, sum(extracted) AS extracted, sum(failed) AS failed, sum(dropped) AS dropped,
    sum(duplicates) AS duplicates, sum(bytes) AS bytes, sum(requests) AS requests, sum(ok) AS ok,
    sum(disallowed) AS disallowed, sum(unread) AS unread, sum(items) AS items
FROM (
    SELECT
        toStartOfMinute(fetched_at) AS minute,
        countIf(status != 0) AS fetched, 0 AS extracted, 0 AS failed, 0 AS dropped,
        0 AS duplicates, sum(bytes) AS bytes, count() AS requests, 0 AS ok,
        0 AS disallowed, 0 AS unread, 0 AS items
    FROM fetch_rows FINAL GROUP BY minute
    UNION ALL
    SELECT toStartOfMinute(fetched_at) AS minute, 0, count(), 0, 0, 0, 0, 0, 0, 0, 0, 0
    FROM extraction_rows FINAL GROUP BY minute
    UNION ALL
    SELECT toStartOfMinute(at) AS minute, 0, 0, 0, 0, sum(tally_rows.duplicates), 0, 0, 0, 0, 0, 0
    FROM tally_rows FINAL GROUP BY minute
    UNION ALL
    SELECT toStartOfMinute(fetched_at) AS minute, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, count()
    FROM judged_rows FINAL GROUP BY minute
    UNION ALL
    SELECT
        toStartOfMinute(at) AS minute,
        0, 0, countIf(outcome = 'failed'), countIf(outcome = 'dropped'),
        countIf(outcome = 'duplicate'), 0, 0, countIf(outcome IN ('fetched', 'unchanged')),
        countIf(outcome = 'disallowed'), countIf(outcome = 'unread'), 0
    FROM outcome_rows FINAL WHERE purpose != 'robots' AND replayed = '' GROUP BY minute
)
GROUP BY minute;
