-- Pages from WARC files, which are dated by their capture but kept from their import.

ALTER TABLE page_rows ADD COLUMN IF NOT EXISTS imported Bool;

CREATE OR REPLACE VIEW pages AS SELECT * EXCEPT url_key FROM page_rows FINAL;

-- Each second in which something imported was captured. A time is what all tables of pages have in common.
CREATE TABLE IF NOT EXISTS import_rows (
    captured_at DateTime('UTC') CODEC(Delta, ZSTD),
    imported_at DateTime64(6, 'UTC') CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree(imported_at) ORDER BY captured_at
SETTINGS $durable;
