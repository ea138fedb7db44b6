-- An asset is never meant to give a page, so it has no yield.
CREATE OR REPLACE VIEW fetch_yield AS
WITH f.id IN (SELECT id FROM outcome_rows WHERE outcome = 'unchanged') AS same
SELECT
    f.site AS site, f.host AS host, f.url AS url, f.fetched_at AS fetched_at, f.status AS status,
    f.latency_ms AS latency_ms, f.bytes AS bytes, c.refetch OR same AS refetch,
    if(c.novelty = 'new', c.characters, 0) AS new_characters,
    multiIf(
        c.novelty != '', c.novelty, same, 'unchanged', f.error != '' OR f.status >= 400, 'failed',
        f.status >= 300, 'redirected',
        concat(f.request_id, ':unread:', f.id) IN (SELECT id FROM outcome_rows WHERE outcome = 'unread'), 'no_page',
        'unknown'
    ) AS yield
FROM fetches AS f LEFT JOIN contents AS c ON f.id = c.fetch_id
WHERE f.purpose != 'asset'
SETTINGS join_use_nulls = 0;

-- Assets count as requests, responses and bytes. Their outcomes are not those of the crawl's URLs.
CREATE OR REPLACE VIEW counted_minutes AS
SELECT
    minute,
    sum(fetched) AS fetched, sum(extracted) AS extracted, sum(failed) AS failed, sum(dropped) AS dropped,
    sum(duplicates) AS duplicates, sum(bytes) AS bytes, sum(requests) AS requests, sum(ok) AS ok,
    sum(disallowed) AS disallowed, sum(unread) AS unread, sum(items) AS items
FROM (
    SELECT
        toStartOfMinute(fetched_at) AS minute,
        countIf(status != 0) AS fetched, 0 AS extracted, 0 AS failed, 0 AS dropped,
        0 AS duplicates, sum(bytes) AS bytes, count() AS requests, 0 AS ok,
        0 AS disallowed, 0 AS unread, 0 AS items
    FROM fetch_rows FINAL GROUP BY minute
    UNION ALL
    SELECT toStartOfMinute(fetched_at) AS minute, 0, count(), 0, 0, 0, 0, 0, 0, 0, 0, 0
    FROM extraction_rows FINAL GROUP BY minute
    UNION ALL
    SELECT toStartOfMinute(at) AS minute, 0, 0, 0, 0, sum(tally_rows.duplicates), 0, 0, 0, 0, 0, 0
    FROM tally_rows FINAL GROUP BY minute
    UNION ALL
    SELECT toStartOfMinute(fetched_at) AS minute, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, count()
    FROM judged_rows FINAL GROUP BY minute
    UNION ALL
    SELECT
        toStartOfMinute(at) AS minute,
        0, 0, countIf(outcome = 'failed'), countIf(outcome = 'dropped'),
        countIf(outcome = 'duplicate'), 0, 0, countIf(outcome IN ('fetched', 'unchanged')),
        countIf(outcome = 'disallowed'), countIf(outcome = 'unread'), 0
    FROM outcome_rows FINAL WHERE purpose NOT IN ('robots', 'asset') AND replayed = '' GROUP BY minute
)
GROUP BY minute;
