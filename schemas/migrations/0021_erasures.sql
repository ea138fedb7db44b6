-- A copy of the erasures on `control`, so that either can restore the other. One is `settled` once a sink has gone
-- through the tables again, some minutes after the order.
CREATE TABLE IF NOT EXISTS erasure_rows (
    id String,
    extent LowCardinality(String),
    name String,
    at DateTime64(6, 'UTC'),
    settled Bool
)
ENGINE = ReplacingMergeTree(settled) ORDER BY id
SETTINGS $durable;
