-- What the judge adds to an item, and what people have corrected.

ALTER TABLE product_rows
    ADD COLUMN IF NOT EXISTS category_confidence Float32,
    ADD COLUMN IF NOT EXISTS category_words Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS category_options Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS image_alone Nullable(Float32);

-- A copy of those on `control`. They are laid over the verdicts when read, so no recrawl or replay undoes one.
CREATE TABLE IF NOT EXISTS correction_rows (
    site String CODEC(ZSTD),
    key String CODEC(ZSTD),
    field LowCardinality(String),
    value String CODEC(ZSTD),
    at DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(at) ORDER BY (site, key, field)
SETTINGS $durable;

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
WHERE state != 'renamed';
