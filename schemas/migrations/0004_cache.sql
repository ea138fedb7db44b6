-- Where each URL's cached copy stands, what analysis adds to a page, and duplicates that are only counted.

ALTER TABLE page_rows
    ADD COLUMN IF NOT EXISTS noindex Bool,
    ADD COLUMN IF NOT EXISTS markdown String CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS fields Map(String, String) CODEC(ZSTD);

ALTER TABLE outcome_rows
    ADD COLUMN IF NOT EXISTS replayed LowCardinality(String),
    ADD COLUMN IF NOT EXISTS again String CODEC(ZSTD);

ALTER TABLE rule_rows ADD COLUMN IF NOT EXISTS again String CODEC(ZSTD);

CREATE OR REPLACE VIEW pages AS SELECT * EXCEPT url_key FROM page_rows FINAL;

CREATE OR REPLACE VIEW outcomes AS SELECT * FROM outcome_rows FINAL;

CREATE TABLE IF NOT EXISTS copy_rows (
    url_key UUID,
    url String CODEC(ZSTD),
    site String CODEC(ZSTD),
    fetch_id String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC'),
    partition Int32,
    offset Int64
)
ENGINE = ReplacingMergeTree(fetched_at) ORDER BY (site, url_key)
SETTINGS index_granularity = 1024, $durable;

CREATE TABLE IF NOT EXISTS tally_rows (
    id String CODEC(ZSTD),
    at DateTime64(6, 'UTC') CODEC(Delta, ZSTD),
    duplicates UInt32
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(at) ORDER BY (at, id)
SETTINGS $durable;

-- As before, with links that were duplicates, and without what replays have added.
CREATE OR REPLACE VIEW counted_minutes AS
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
    SELECT toStartOfMinute(fetched_at) AS minute, 0, count(), 0, 0, 0, 0, 0, 0, 0, 0
    FROM extraction_rows FINAL GROUP BY minute
    UNION ALL
    SELECT toStartOfMinute(at) AS minute, 0, 0, 0, 0, sum(tally_rows.duplicates), 0, 0, 0, 0, 0
    FROM tally_rows FINAL GROUP BY minute
    UNION ALL
    SELECT
        toStartOfMinute(at) AS minute,
        0, 0, countIf(outcome = 'failed'), countIf(outcome = 'dropped'),
        countIf(outcome = 'duplicate'), 0, 0, countIf(outcome IN ('fetched', 'unchanged')),
        countIf(outcome = 'disallowed'), countIf(outcome = 'unread')
    FROM outcome_rows FINAL WHERE purpose != 'robots' AND replayed = '' GROUP BY minute
)
GROUP BY minute;

-- A fetch that found no change gives no page, and is known by its outcome.
CREATE OR REPLACE VIEW fetch_yield AS
WITH f.id IN (SELECT id FROM outcome_rows WHERE outcome = 'unchanged') AS same
SELECT
    f.site AS site, f.host AS host, f.url AS url, f.fetched_at AS fetched_at, f.status AS status,
    f.latency_ms AS latency_ms, f.bytes AS bytes, c.refetch OR same AS refetch,
    if(c.novelty = 'new', c.characters, 0) AS new_characters,
    multiIf(
        c.novelty != '', c.novelty, same, 'unchanged', f.error != '' OR f.status >= 400, 'failed',
        f.status >= 300, 'redirected',
        concat(f.request_id, ':unread:', f.id) IN (SELECT id FROM outcome_rows WHERE outcome = 'unread'), 'no_page',
        'unknown'
    ) AS yield
FROM fetches AS f LEFT JOIN contents AS c ON f.id = c.fetch_id
SETTINGS join_use_nulls = 0;
