-- What outlives the rows that retention deletes, and which dead letters have been sent again.

-- The latest value other than the default that each retention setting was given.
CREATE TABLE IF NOT EXISTS retention_rows (
    setting String,
    seconds Float64,
    at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(at) ORDER BY setting
SETTINGS $durable;

-- `id` and `at` are the letter's own, so that the two expire together.
CREATE TABLE IF NOT EXISTS resent_rows (
    id String,
    at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree ORDER BY id
SETTINGS $durable;

-- A minute's counters, copied before its rows are deleted. A second copy may be made from half-deleted rows,
-- so the greatest value is the true one.
CREATE TABLE IF NOT EXISTS minute_rows (
    minute DateTime('UTC') CODEC(Delta, ZSTD),
    fetched SimpleAggregateFunction(max, UInt64),
    extracted SimpleAggregateFunction(max, UInt64),
    failed SimpleAggregateFunction(max, UInt64),
    dropped SimpleAggregateFunction(max, UInt64),
    duplicates SimpleAggregateFunction(max, UInt64),
    bytes SimpleAggregateFunction(max, UInt64),
    requests SimpleAggregateFunction(max, UInt64),
    ok SimpleAggregateFunction(max, UInt64),
    disallowed SimpleAggregateFunction(max, UInt64),
    unread SimpleAggregateFunction(max, UInt64),
    items SimpleAggregateFunction(max, UInt64)
)
ENGINE = AggregatingMergeTree ORDER BY minute
SETTINGS $durable;

CREATE VIEW IF NOT EXISTS counted_minutes AS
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

CREATE OR REPLACE VIEW stats_per_minute AS
SELECT
    minute,
    toUInt64(max(fetched)) AS fetched, toUInt64(max(extracted)) AS extracted,
    toUInt64(max(failed)) AS failed, toUInt64(max(dropped)) AS dropped,
    toUInt64(max(duplicates)) AS duplicates, toUInt64(max(bytes)) AS bytes,
    toUInt64(max(requests)) AS requests, toUInt64(max(ok)) AS ok,
    toUInt64(max(disallowed)) AS disallowed, toUInt64(max(unread)) AS unread,
    toUInt64(max(items)) AS items
FROM (SELECT * FROM counted_minutes UNION ALL SELECT * FROM minute_rows)
GROUP BY minute;
