-- Each submitted URL's result, and each job's URLs.
ALTER TABLE outcome_rows ADD COLUMN IF NOT EXISTS job LowCardinality(String);

CREATE OR REPLACE VIEW outcomes AS SELECT * EXCEPT rules_as_of FROM outcome_rows FINAL;

-- A request's first row stands, by the database's clock. Not partitioned, since a repeat must meet that row.
CREATE TABLE IF NOT EXISTS result_rows (
    request_id String CODEC(ZSTD),
    job LowCardinality(String),
    meta Map(String, String) CODEC(ZSTD),
    submitted_url String CODEC(ZSTD),
    final_url String CODEC(ZSTD),
    result LowCardinality(String),
    reason LowCardinality(String),
    detail String CODEC(ZSTD),
    status UInt16,
    fetch_id String CODEC(ZSTD),
    duplicate Bool,
    ignored_fields Array(String) CODEC(ZSTD),
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    at DateTime64(6, 'UTC') CODEC(ZSTD),
    url_key UUID,
    submitted_key UUID,
    insert_id UUID,
    stored_at DateTime64(6, 'UTC') DEFAULT now64(6) CODEC(ZSTD),
    version UInt64 MATERIALIZED bitNot(toUInt64(toUnixTimestamp64Micro(stored_at))) CODEC(ZSTD),
    INDEX by_job job TYPE set(100) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version) ORDER BY request_id
SETTINGS index_granularity = 1024, $durable;

CREATE OR REPLACE VIEW results AS SELECT * EXCEPT (url_key, submitted_key, insert_id) FROM result_rows FINAL;

-- The newest row wins, but a drop hides nothing else: a page's links are dropped again once its job is cancelled.
CREATE TABLE IF NOT EXISTS job_url_rows (
    job LowCardinality(String),
    url String CODEC(ZSTD),
    url_key UUID,
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    result LowCardinality(String),
    reason LowCardinality(String),
    detail String CODEC(ZSTD),
    status UInt16,
    fetch_id String CODEC(ZSTD),
    at DateTime64(6, 'UTC') CODEC(ZSTD),
    stored_at DateTime64(6, 'UTC') DEFAULT now64(6) CODEC(ZSTD),
    version UInt64 MATERIALIZED
        bitShiftLeft(toUInt64(result != 'dropped'), 62) + toUInt64(toUnixTimestamp64Micro(at)) CODEC(ZSTD),
    INDEX by_fetch fetch_id TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version) ORDER BY (job, url_key)
SETTINGS index_granularity = 1024, $durable;

CREATE OR REPLACE VIEW job_urls AS SELECT * FROM job_url_rows FINAL;

-- What came of reading each stored response, and with `rendered` of the browser's work on it.
CREATE TABLE IF NOT EXISTS reading_rows (
    fetch_id String CODEC(ZSTD),
    rendered Bool,
    state LowCardinality(String),
    reason LowCardinality(String),
    detail String CODEC(ZSTD),
    target String CODEC(ZSTD),
    request_id String CODEC(ZSTD),
    url_key UUID,
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    at DateTime64(6, 'UTC') CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(at) ORDER BY (fetch_id, rendered)
SETTINGS index_granularity = 256, min_compress_block_size = 8192, $durable;

-- Requests that ended with a stored response, and wait for its reading. A row with `closed` ends the wait, and an
-- hour in which none waits any longer is dropped whole, so the table stays small.
CREATE TABLE IF NOT EXISTS waiting_rows (
    fetch_id String CODEC(ZSTD),
    request_id String CODEC(ZSTD),
    since DateTime64(6, 'UTC') DEFAULT now64(6) CODEC(ZSTD),
    closed Bool,
    replayed Bool,
    job LowCardinality(String),
    url String CODEC(ZSTD),
    url_key UUID,
    submitted_key UUID,
    host String CODEC(ZSTD),
    site String CODEC(ZSTD),
    ending String CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(closed) PARTITION BY (toYYYYMMDD(since), toHour(since))
ORDER BY (fetch_id, request_id, since)
SETTINGS index_granularity = 1024, $durable;

-- A duplicate may point to a response that was read before these tables were made.
INSERT INTO reading_rows (fetch_id, rendered, state, site, at)
SELECT fetch_id, false, 'page', site, fetched_at + toIntervalMicrosecond(1) FROM extraction_rows;

INSERT INTO reading_rows (fetch_id, rendered, state, url_key, host, site, at)
SELECT if(rendered, substring(fetch_id, 1, -1), fetch_id), rendered, 'page', url_key, host, site, extracted_at
FROM page_rows WHERE NOT withdrawn;

INSERT INTO reading_rows (fetch_id, rendered, state, reason, detail, host, site, at)
SELECT splitByChar(':', substring(id, length(request_id) + 9))[1], false, 'unread', reason, detail, host, site, at
FROM outcome_rows WHERE outcome = 'unread' AND purpose = 'page' AND startsWith(id, request_id || ':unread:');
