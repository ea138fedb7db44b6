-- A blank row with this flag replaces a stored page that seems to have been an interstitial.
ALTER TABLE page_rows ADD COLUMN IF NOT EXISTS withdrawn Bool;

CREATE OR REPLACE VIEW pages AS SELECT * EXCEPT (url_key, withdrawn) FROM page_rows FINAL WHERE NOT withdrawn;
