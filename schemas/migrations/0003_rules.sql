-- What rules did, what each fetch's content was, and what each site costs against what it yields.

ALTER TABLE outcome_rows
    ADD COLUMN IF NOT EXISTS rules Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS unstripped_url String CODEC(ZSTD);

ALTER TABLE page_rows ADD COLUMN IF NOT EXISTS signature String CODEC(ZSTD);

CREATE OR REPLACE VIEW outcomes AS SELECT * FROM outcome_rows FINAL;

CREATE OR REPLACE VIEW pages AS SELECT * EXCEPT url_key FROM page_rows FINAL;

-- Each request that a rule dropped or changed, as it was before, so that the rule can be undone.
CREATE TABLE IF NOT EXISTS rule_rows (
    rule String,
    request_id String CODEC(ZSTD),
    url String CODEC(ZSTD),
    submitted_url String CODEC(ZSTD),
    priority Int32,
    depth UInt32,
    meta Map(String, String) CODEC(ZSTD),
    at DateTime64(6, 'UTC'),
    restored UInt8
)
ENGINE = ReplacingMergeTree(restored) ORDER BY (rule, request_id)
SETTINGS $durable;

-- Every fetch's content, where page_rows has only a URL's newest. An empty signature is a stripped URL that gave no page.
-- The sketch is two MinHashes of the text's runs of 24 characters.
CREATE TABLE IF NOT EXISTS content_rows (
    host String CODEC(ZSTD),
    shape String CODEC(ZSTD),
    fetched_at DateTime64(6, 'UTC'),
    fetch_id String CODEC(ZSTD),
    site String CODEC(ZSTD),
    url String CODEC(ZSTD),
    signature String CODEC(ZSTD),
    title String CODEC(ZSTD),
    canonical_url String CODEC(ZSTD),
    characters UInt32,
    text String EPHEMERAL,
    sketch Tuple(UInt64, UInt64) DEFAULT if(lengthUTF8(text) > 100, ngramMinHashUTF8(text, 24, 6), (cityHash64(signature), cityHash64(signature)))
)
ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(fetched_at) ORDER BY (host, shape, fetched_at, fetch_id)
SETTINGS index_granularity = 1024, $durable;

-- What each fetch added to what its site had given before.
CREATE VIEW IF NOT EXISTS contents AS
SELECT
    site, url, fetch_id, fetched_at, characters,
    row_number() OVER (PARTITION BY site, url ORDER BY fetched_at, fetch_id) > 1 AS refetch,
    multiIf(
        row_number() OVER (PARTITION BY site, signature, url ORDER BY fetched_at, fetch_id) > 1, 'unchanged',
        row_number() OVER (PARTITION BY site, signature ORDER BY fetched_at, fetch_id) > 1, 'duplicate',
        row_number() OVER (PARTITION BY site, sketch.1 ORDER BY fetched_at, fetch_id) > 1
            OR row_number() OVER (PARTITION BY site, sketch.2 ORDER BY fetched_at, fetch_id) > 1, 'near_duplicate',
        'new'
    ) AS novelty
FROM content_rows FINAL WHERE signature != '';

CREATE VIEW IF NOT EXISTS fetch_yield AS
SELECT
    f.site AS site, f.host AS host, f.url AS url, f.fetched_at AS fetched_at, f.status AS status,
    f.latency_ms AS latency_ms, f.bytes AS bytes, c.refetch AS refetch,
    if(c.novelty = 'new', c.characters, 0) AS new_characters,
    multiIf(
        c.novelty != '', c.novelty, f.error != '' OR f.status >= 400, 'failed', f.status >= 300, 'redirected',
        concat(f.request_id, ':unread:', f.id) IN (SELECT id FROM outcome_rows WHERE outcome = 'unread'), 'no_page',
        'unknown'
    ) AS yield
FROM fetches AS f LEFT JOIN contents AS c ON f.id = c.fetch_id
SETTINGS join_use_nulls = 0;

CREATE VIEW IF NOT EXISTS site_yield AS
SELECT
    site, count() AS requests, sum(latency_ms) / 1000 AS seconds, sum(bytes) AS bytes,
    countIf(yield = 'new') AS new_pages, sum(new_characters) AS new_characters,
    avg(yield = 'duplicate') AS duplicate_share, avg(yield = 'near_duplicate') AS near_duplicate_share,
    avg(yield = 'unchanged') AS unchanged_share, avg(yield = 'failed') AS failed_share
FROM fetch_yield GROUP BY site;
