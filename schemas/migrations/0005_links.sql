-- The link graph. A row is one page's links, or a part of them, so that a newer reading replaces them together.

CREATE TABLE IF NOT EXISTS link_rows (
    site String CODEC(ZSTD),
    url_key UUID,
    part UInt32,
    parts UInt32,
    source String CODEC(ZSTD),
    host String CODEC(ZSTD),
    fetch_id String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC'),
    read_at DateTime64(6, 'UTC'),
    spider LowCardinality(String),
    replayed Bool,
    targets Array(String) CODEC(ZSTD),
    texts Array(String) CODEC(ZSTD),
    kinds Array(LowCardinality(String)),
    verdicts Array(LowCardinality(String)),
    traps Array(LowCardinality(String)),
    version UInt128 MATERIALIZED
        bitShiftLeft(toUInt128(toUnixTimestamp64Micro(fetched_at)), 64)
        + toUInt128(toUnixTimestamp64Micro(read_at)),
    INDEX by_target targets TYPE bloom_filter(0.01) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(version) ORDER BY (site, url_key, part)
SETTINGS index_granularity = 512, merge_max_block_size = 512, $durable;

-- An older reading may have had more parts than the newest.
CREATE VIEW IF NOT EXISTS links AS
SELECT source, target, text, kind, verdict, trap, host, site, fetch_id, fetched_at, spider, replayed
FROM link_rows FINAL
ARRAY JOIN targets AS target, texts AS text, kinds AS kind, verdicts AS verdict, traps AS trap
WHERE part = 0 OR (url_key, version) IN (SELECT url_key, version FROM link_rows FINAL WHERE part = 0 AND parts > 1);
