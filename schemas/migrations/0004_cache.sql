-- Where each URL's cached copy stands, what analysis adds to a page, and duplicates that are only counted.

ALTER TABLE page_rows
    ADD COLUMN IF NOT EXISTS noindex Bool,
    ADD COLUMN IF NOT EXISTS markdown String CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS fields Map(String, String) CODEC(ZSTD);

ALTER TABLE outcome_rows ADD COLUMN IF NOT EXISTS replayed LowCardinality(String);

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
