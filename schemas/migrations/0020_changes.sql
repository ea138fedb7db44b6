-- Pages that are gone, and the change feed.

-- A gone page keeps its content. It is marked by a copy of its row with the next `revision`, which outranks it.
-- `digest` is what the feed compares. `page_digest` in infra/store/feeds/changes_states.py gives the same.
ALTER TABLE page_rows
    ADD COLUMN IF NOT EXISTS gone_reason LowCardinality(String),
    ADD COLUMN IF NOT EXISTS gone_at DateTime64(6, 'UTC') CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS revision UInt32,
    ADD COLUMN IF NOT EXISTS digest UInt64 MATERIALIZED reinterpretAsUInt64(MD5(arrayStringConcat(arrayConcat(
        [url, title, text, toString(language), date, author, description, canonical_url, markdown, toString(page_type)],
        arraySort(arrayMap((name, value) -> concat(name, '\0', value), mapKeys(fields), mapValues(fields)))
    ), '\0')));

ALTER TABLE page_rows MODIFY COLUMN version UInt128 MATERIALIZED
    bitShiftLeft(toUInt128(toUnixTimestamp64Micro(fetched_at)), 64)
    + toUInt128(toUnixTimestamp64Micro(extracted_at) + revision);

-- It leaves out the category and the picture, which a correction can replace.
ALTER TABLE product_rows ADD COLUMN IF NOT EXISTS digest UInt64 MATERIALIZED sipHash64(toString((
    url, sku, name, brand, price, list_price, currency, availability, description, images, breadcrumbs,
    arraySort(arrayZip(mapKeys(fields), mapValues(fields))), round(category_confidence, 3), round(image_alone, 3)
)));

-- An item is `erased` from when its delete is recorded until its rows are removed.
ALTER TABLE product_rows MODIFY COLUMN state Enum8('listed' = 1, 'unlisted' = 2, 'renamed' = 3, 'erased' = 4);

CREATE OR REPLACE VIEW items AS
SELECT
    * EXCEPT (key_id, url_key, state, revision, gone_key, gone_at, fixed_site, fixed_key, fixed, category, image),
    if(mapContains(fixed, 'category'), fixed['category'], p.category) AS category,
    if(mapContains(fixed, 'image'), fixed['image'], p.image) AS image,
    mapKeys(fixed) AS corrected,
    parsed_at AS extracted_at,
    toBool(state = 'unlisted' OR ifNull(gone_at > fetched_at, false)) AS gone
FROM product_rows AS p FINAL
LEFT JOIN (
    SELECT url_key AS gone_key, fetched_at AS gone_at FROM search_versions FINAL
    WHERE state = 'gone' AND site IN (SELECT site FROM product_rows)
) AS g ON url_key = gone_key
LEFT JOIN (
    SELECT site AS fixed_site, key AS fixed_key,
        mapFromArrays(groupArray(toString(field)), groupArray(value)) AS fixed
    FROM correction_rows FINAL GROUP BY site, key
) AS c ON p.site = fixed_site AND p.key = fixed_key
WHERE state IN ('listed', 'unlisted');

-- Why a URL's newest response is no page. It is kept for any URL, since an older page may yet arrive.
ALTER TABLE search_versions ADD COLUMN IF NOT EXISTS reason LowCardinality(String);

CREATE OR REPLACE VIEW pages AS
SELECT
    * EXCEPT (url_key, withdrawn, rendered_partition, rendered_offset, gone_reason, gone_at, revision),
    toBool(noindex OR p.gone_reason != '') AS gone,
    if(noindex AND p.gone_reason = '', 'noindex', p.gone_reason) AS gone_reason,
    multiIf(p.gone_reason != '', p.gone_at, noindex, fetched_at, NULL) AS gone_at
FROM page_rows AS p FINAL WHERE NOT withdrawn;

-- A row for each batch of changes. It names what changed and holds no content. A writer is a process, and
-- numbers its rows in order. An erasure must leave these rows, since they are how an index learns of it.
CREATE TABLE IF NOT EXISTS change_rows (
    from_sink Bool,
    kind LowCardinality(String),
    writer UInt64,
    number UInt64,
    at DateTime64(6, 'UTC'),
    sites Array(String) CODEC(ZSTD),
    ids Array(UUID),
    urls Array(String) CODEC(ZSTD),
    keys Array(String) CODEC(ZSTD),
    reasons Array(LowCardinality(String))
)
ENGINE = ReplacingMergeTree ORDER BY (from_sink, kind, writer, number)
SETTINGS index_granularity = 16, merge_max_block_size = 256, $durable;

-- How far each writer's rows have been `sent` to the topic, and how far they have `expired`.
CREATE TABLE IF NOT EXISTS change_marks (
    mark LowCardinality(String),
    kind LowCardinality(String),
    writer UInt64,
    number UInt64
)
ENGINE = ReplacingMergeTree(number) ORDER BY (mark, kind, writer)
SETTINGS $durable;

-- What the feed last said of each page and item. After a delete, the digest is 0 and the URL is empty.
CREATE TABLE IF NOT EXISTS announced_rows (
    kind LowCardinality(String),
    site String CODEC(ZSTD),
    id UUID,
    url String CODEC(ZSTD),
    key String CODEC(ZSTD),
    digest UInt64,
    version UInt128 CODEC(ZSTD),
    at DateTime('UTC') DEFAULT now() CODEC(ZSTD)
)
ENGINE = ReplacingMergeTree ORDER BY (kind, site, id)
SETTINGS index_granularity = 256, $durable;

-- Stored pages that are gone already. The conditions are those of agents/sink/changes/gone.py.
INSERT INTO search_versions (site, url_key, version, fetched_at, state, reason)
SELECT p.site, p.url_key, bitShiftLeft(toUInt128(toUnixTimestamp64Micro(o.at)), 65) + 1, o.at,
    if(o.outcome = 'unread' AND o.reason != 'soft_404' AND o.detail != 'the body is empty', 'noindex', 'gone'),
    if(o.outcome = 'redirected', 'moved', o.reason)
FROM (SELECT site, url_key, url, fetched_at FROM page_rows FINAL) AS p
JOIN (
    SELECT url, at, outcome, reason, detail FROM outcome_rows FINAL
    WHERE purpose = 'page' AND (
        outcome = 'failed' AND status IN (404, 410) AND reason IN ('http_404', 'http_410')
        OR outcome = 'unread' AND NOT match(id, ':warc-|r(:replayed)?$$') AND reason IN
            ('no_text', 'soft_404', 'frameset', 'unsupported_type', 'binary', 'scanned', 'encrypted')
        OR outcome = 'redirected' AND status != 0 AND final_url != url AND (
            status IN (301, 308) OR NOT match(decodeURLComponent(final_url),
                '(?i)[/._-](log[-_]?[io]n|sign[-_]?in|sso|o?auth2?|authorize|sessions?/new|consent|cookies?|gdpr|captcha|challenge|maintenance)([/.?;]|$$)|[?&]SAMLRequest=|[?&][^=&]*=(https?:)?/')
        )
    )
) AS o ON p.url = o.url
WHERE o.at > p.fetched_at;

-- The index remembers a 404, a 410 or a permanent redirect for longer than the outcomes do.
INSERT INTO page_rows
SELECT p.* REPLACE (if(g.why = '', 'gone', g.why) AS gone_reason, g.at AS gone_at, p.revision + 1 AS revision)
FROM (SELECT * FROM page_rows FINAL WHERE NOT withdrawn AND gone_reason = '') AS p
JOIN (
    SELECT site AS gone_site, url_key AS gone_key, fetched_at AS at, reason AS why FROM search_versions FINAL
    WHERE state = 'gone' OR reason != ''
) AS g ON p.site = gone_site AND p.url_key = gone_key
WHERE g.at > p.fetched_at
SETTINGS max_block_size = 1024;

-- What is stored already is no change.
INSERT INTO announced_rows (kind, site, id, url, digest, version)
WITH NOT (withdrawn OR noindex) AND gone_reason = '' AS is_live
SELECT 'page', site, url_key, if(is_live, url, ''), if(is_live, digest, 0), version FROM page_rows FINAL;

INSERT INTO announced_rows (kind, site, id, url, key, digest, version)
SELECT 'item', p.site, p.key_id, p.url, p.key,
    sipHash64(toString((p.digest, i.category, i.image, arraySort(i.corrected)))),
    bitShiftLeft(toUInt128(toUnixTimestamp64Micro(p.fetched_at)), 64)
FROM (SELECT site, key_id, url, key, digest, fetched_at FROM product_rows FINAL) AS p
JOIN (SELECT site, key, category, image, corrected FROM items WHERE NOT gone) AS i
ON p.site = i.site AND p.key = i.key;
