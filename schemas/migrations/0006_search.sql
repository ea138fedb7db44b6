-- The search index.

-- A row for each version of a page that was indexed. Not a ReplacingMergeTree, which builds its text index anew
-- at every merge, at over three times the cost of merging the postings. Outdated rows are swept out instead.
CREATE TABLE IF NOT EXISTS search_rows (
    site String CODEC(ZSTD),
    url_key UUID,
    version UInt128 CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC') CODEC(ZSTD),
    host String,
    path String,
    language LowCardinality(String),
    length UInt32,
    sketch String CODEC(ZSTD),
    sequence String CODEC(NONE),
    terms String CODEC(ZSTD),
    INDEX by_term terms TYPE text(tokenizer = splitByString)
)
ENGINE = MergeTree ORDER BY (site, url_key)
SETTINGS index_granularity = 128, merge_max_block_size = 1024, merge_selector_base = 8, $durable;

-- Which version of a URL is the newest, and whether it can be found. The lowest bit of `version` is 0 while it is
-- pending, so that indexing it wins over a redelivery.
CREATE TABLE IF NOT EXISTS search_versions (
    site String CODEC(ZSTD),
    url_key UUID,
    version UInt128 CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC') CODEC(ZSTD),
    state Enum8('pending', 'indexed', 'noindex', 'gone')
)
ENGINE = ReplacingMergeTree(version) ORDER BY (site, url_key)
SETTINGS index_granularity = 1024, $durable;

INSERT INTO search_versions
SELECT site, url_key, version * 2, fetched_at, 'pending' FROM page_rows;

INSERT INTO search_versions
SELECT p.site, p.url_key, bitShiftLeft(toUInt128(toUnixTimestamp64Micro(f.at)), 65) + 1, f.at, 'gone'
FROM page_rows AS p
JOIN (SELECT url, max(fetched_at) AS at FROM fetch_rows WHERE status IN (404, 410) GROUP BY url) AS f ON p.url = f.url;
