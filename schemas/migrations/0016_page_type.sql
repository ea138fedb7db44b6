-- The kind of page, such as `article` or `forum`. It is empty in older rows until `replay extract` reads them again.
ALTER TABLE page_rows ADD COLUMN IF NOT EXISTS page_type LowCardinality(String);

CREATE OR REPLACE VIEW pages AS SELECT * EXCEPT (url_key, withdrawn) FROM page_rows FINAL WHERE NOT withdrawn;
