-- The marks by which a sink knows that this database is its crawl's.
CREATE TABLE IF NOT EXISTS identity_rows (
    mark String,
    at DateTime('UTC') DEFAULT now()
)
ENGINE = ReplacingMergeTree ORDER BY mark
SETTINGS $durable;

-- The item that each page's product belongs to, with what the page last showed. Two products can share the
-- `read_key` that the parse stage gives them, as when shops on one site use the same SKU.
CREATE TABLE IF NOT EXISTS item_page_rows (
    site String CODEC(ZSTD),
    read_key String CODEC(ZSTD),
    read_id UUID,
    url_key UUID,
    key String CODEC(ZSTD),
    url String CODEC(ZSTD),
    canonical_url String CODEC(ZSTD),
    name String CODEC(ZSTD),
    brand String CODEC(ZSTD),
    price String CODEC(ZSTD),
    currency LowCardinality(String),
    image String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(fetched_at) ORDER BY (site, read_id, url_key)
SETTINGS index_granularity = 256, $durable;

-- As before, under the key of the item.
CREATE OR REPLACE VIEW candidates AS
SELECT * FROM (
    SELECT * EXCEPT (url_key, position, shown, page_site, page_key, read_key, item_key)
        REPLACE (if(ifNull(item_key, '') = '', c.key, assumeNotNull(item_key)) AS key)
    FROM candidate_rows AS c FINAL
    LEFT JOIN (
        SELECT site AS page_site, url_key AS page_key, read_key, key AS item_key FROM item_page_rows FINAL
        WHERE item_page_rows.key != read_key
    ) AS p ON c.site = page_site AND c.url_key = page_key AND c.key = read_key
)
ORDER BY fetched_at DESC LIMIT 1 BY site, key;
